// The form and the toolbar: filling them, and reading them.
import { byId, html, on, setOptions, setText } from './dom.js';
import { formatCount, formatNumber, quote } from './format.js';

export function readSettings() {
  return {
    family: byId('family').value,
    rounds: byId('rounds').valueAsNumber,
    maxDepth: byId('depth').valueAsNumber,
    effort: byId('effort').value,
  };
}

export const readAxes = () => [byId('across').value, byId('up').value];

/** Keeps each of `axes` that is still a feature. */
export function showProblem(problem, axes) {
  const { task, reason, target, features, unlabelled, trainRows, testRows } = problem;
  // Numbers make the better axes.
  const names = features
    .toSorted((a, b) => (b.type === 'number') - (a.type === 'number'))
    .map(({ name }) => name);
  const [across, up] = axes.map((name) => (names.includes(name) ? name : undefined));
  const otherThan = (taken) => names.find((name) => name !== taken) ?? names[0];
  setOptions(byId('across'), names, across ?? otherThan(up));
  setOptions(byId('up'), names, up ?? otherThan(byId('across').value));

  const job = `Predicting ${quote(target)} as a ${task === 'classification' ? 'class' : 'number'}`;
  setText(
    'task-note',
    reason ? `${task === 'classification' ? 'Classifying' : 'Regressing'}, since ${reason}.` : '',
  );
  setText(
    'rows',
    `${job}: ${formatNumber(trainRows)} rows to train on, ${formatNumber(testRows)} held out` +
      (unlabelled > 0 ? `, and ${formatCount(unlabelled, 'row')} with no target left out.` : '.'),
  );
}

/** Each of `offers` is a [label, action] pair, which becomes a button under the message. */
export function showError(message, offers = []) {
  const buttons = offers.map(([label, action]) => {
    const button = html('button', { type: 'button' }, label);
    button.addEventListener('click', action);
    return button;
  });
  byId('error').replaceChildren(html('p', {}, message), ...buttons);
  byId('error').scrollIntoView({ block: 'nearest' });
}

/** Resolves to whether the visitor agrees to run these backends' software drivers. */
export function askAboutSoftware(backends) {
  const dialog = byId('software');
  setText('software-names', backends.map(({ name }) => name).join(' and '));
  dialog.returnValue = '';
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener('close', () => resolve(dialog.returnValue === 'run'), { once: true });
  });
}

/** Calls `onFile` with a file that is chosen, or dropped anywhere on the page. */
export function watchFiles(onFile) {
  const highlight = (isOn) => document.body.classList.toggle('dropping', isOn);
  on('file', 'change', ({ target }) => {
    if (target.files.length > 0) onFile(target.files[0]);
    // So that the same file, once mended, can be chosen again.
    target.value = '';
  });
  addEventListener('dragover', (event) => {
    event.preventDefault();
    highlight(true);
  });
  addEventListener('dragleave', () => highlight(false));
  addEventListener('drop', (event) => {
    event.preventDefault();
    highlight(false);
    if (event.dataTransfer.files.length > 0) onFile(event.dataTransfer.files[0]);
  });
}
