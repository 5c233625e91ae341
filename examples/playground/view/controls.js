// The form: filling it, and reading it.
import { inferTask } from '../data/problem.js';
import { BACKENDS } from '../run/backends.js';
import { MODELS } from '../run/models.js';
import { byId, setOptions } from './dom.js';
import { formatCount } from './format.js';

export function readSettings() {
  return {
    family: MODELS[byId('family').selectedIndex],
    backend: BACKENDS[byId('backend').selectedIndex],
    rounds: byId('rounds').valueAsNumber,
    maxDepth: byId('depth').valueAsNumber,
  };
}

export const readAxes = () => [byId('across').value, byId('up').value];

export function showBackends() {
  const options = BACKENDS.map(({ name, isAvailable, isSoftware }) => {
    const disabled = isAvailable === false;
    const note = disabled ? ' (unavailable)' : isSoftware ? ' (software driver)' : '';
    return Object.assign(new Option(name + note, name), { disabled });
  });
  const chosen = byId('backend').value || BACKENDS[0].name;
  byId('backend').replaceChildren(...options);
  byId('backend').value = chosen;
}

export function showTable(table, { credit, target = [...table.keys()].at(-1) }) {
  byId('credit').textContent = credit;
  setOptions(byId('target'), [...table.keys()], target);
  byId('task').value = inferTask(table.get(target));
}

/** Keeps each of `axes` that is still a feature. */
export function showProblem({ features, unused, unlabelled, yTrain, yTest }, axes) {
  const [across, up] = axes.map((name) => (features.includes(name) ? name : undefined));
  const otherThan = (taken) => features.find((name) => name !== taken) ?? features[0];
  setOptions(byId('across'), features, across ?? otherThan(up));
  setOptions(byId('up'), features, up ?? otherThan(byId('across').value));
  byId('rows').textContent = [
    `${formatCount(yTrain.length)} rows to train on, ${formatCount(yTest.length)} held out.`,
    unlabelled > 0 ? `Left out for having no target: ${formatCount(unlabelled)}.` : '',
    unused.length > 0 ? `Not used, being empty or mostly unique text: ${unused.join(', ')}.` : '',
  ].join(' ');
}

/** Calls `onFile` with a file that is chosen, or dropped anywhere on the page. */
export function watchFiles(onFile) {
  const highlight = (on) => document.body.classList.toggle('dropping', on);
  byId('file').addEventListener('change', ({ target }) => {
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
