// Connects the controls to the worker, and takes the page from one state to the next.
import { backends, clearComparison, compare } from './comparison.js';
import {
  clearResults,
  describeTraining,
  redrawSurface,
  showModel,
  showProgress,
  showRow,
} from './results.js';
import { Runner } from './runner.js';
import { SAMPLES } from './samples.js';
import { clearColumns, isUsed, showColumns } from './view/columns.js';
import {
  askAboutSoftware,
  readAxes,
  readSettings,
  showError,
  showProblem,
  watchFiles,
} from './view/controls.js';
import { byId, download, on, setOptions, setText } from './view/dom.js';
import { quote } from './view/format.js';
import { describeRemedy, showReading, withControl, withRemedy } from './view/reading.js';

const runner = new Runner();
/** The samples and the visitor's files, each with the target, types and reading chosen for it. */
const datasets = [];
let dataset;
let backend = backends[0];
/** The latest run: the inputs of its jobs, and the `problem` that they posed. */
let run;
let comparing = new AbortController();

/** `state` is reading, training, finishing, trained, comparing or empty. The style sheet follows it. */
function setState(state, status) {
  const isBusy = state !== 'trained' && state !== 'empty';
  if (!isBusy && document.activeElement === byId('stop')) byId('train').focus();
  document.body.dataset.state = state;
  byId('stop').disabled = !isBusy;
  byId('compare').disabled = state !== 'trained';
  byId('download').disabled = !hasModel();
  setText('status', status);
}

const isIn = (...states) => states.includes(document.body.dataset.state);
const hasModel = () => isIn('trained', 'comparing');

/** Ends all work, and takes everything of the last model off the page. */
function reset(state, status) {
  runner.cancel();
  comparing.abort();
  clearComparison();
  clearResults();
  setState(state, status);
}

function change(changes) {
  Object.assign(dataset, changes);
  retrain();
}

/** `remedies` come with a file that was refused, and `targets` with a target that was. */
function refuse({ message, remedies = [], targets }) {
  reset('empty', 'Nothing was trained.');
  const offers = remedies.map((remedy) => [
    describeRemedy(remedy),
    () => change({ reading: withRemedy(dataset.reading, remedy) }),
  ]);
  if (!targets) return showError(`${dataset.name}: ${message}`, offers);
  if (byId('task').value)
    offers.push(['Choose the task for me', () => chooseTarget(dataset.target)]);
  for (const target of targets)
    offers.push([`Predict ${quote(target)}`, () => chooseTarget(target)]);
  const advice = targets.length > 0 ? 'Choose another target.' : 'Try another target or file.';
  showError(`${dataset.name}: ${message} ${advice}`, offers);
}

function chooseTarget(target) {
  byId('task').value = '';
  change({ target });
}

function chooseType(name, type) {
  const { choices, reading, table } = dataset;
  choices.set(name, type !== undefined);
  // A column that is only taken back in keeps the type that the reader gave it.
  const isRetyped = Object.hasOwn(reading.types, name);
  const isSame = table.schema.some((column) => column.name === name && column.type === type);
  const { [name]: _, ...types } = reading.types;
  const isDeclared = type !== undefined && (isRetyped || !isSame);
  change({ reading: { ...reading, types: isDeclared ? { ...types, [name]: type } : types } });
}

/** A column named "target", as in a LIBSVM file, or else the last that is no id and is not empty. */
function firstTarget(schema) {
  const named = schema.find(({ name }) => name.toLowerCase() === 'target');
  return (named ?? schema.findLast(({ leaveOut }) => !leaveOut) ?? schema.at(-1)).name;
}

/** Shows the columns as they were last read, which lets the visitor undo a type that was refused. */
function showTable() {
  const names = dataset.table?.schema.map(({ name }) => name) ?? [];
  if (dataset.table && !names.includes(dataset.target))
    dataset.target = firstTarget(dataset.table.schema);
  setOptions(byId('target'), names, dataset.target);
  if (dataset.table) showColumns(dataset.table, dataset, chooseType);
  else clearColumns();
}

async function readAndTrain() {
  const { index, file, reading, choices } = dataset;
  run = { file: { source: { index, file }, reading }, settings: { ...readSettings(), backend } };
  dataset.table = await runner.call('read', run.file);
  showTable();
  run.choices = {
    target: dataset.target,
    task: byId('task').value || undefined,
    features: dataset.table.schema.filter((each) => isUsed(each, choices)).map(({ name }) => name),
  };
  run.problem = await runner.call('pose', run.choices);
  showProblem(run.problem, dataset.axes ?? []);

  setState('training', `Training on ${backend.name}…`);
  steer();
  const result = await runner.call('train', run.settings, (update) => {
    run.hasRounds ||= Boolean(update.history);
    showProgress(update, run);
  });
  setState('finishing', 'Explaining the model…');
  await showModel(runner, run, result);
  run.status = describeTraining(result, run);
  setState('trained', run.status);
}

function retrain() {
  reset('reading', `Reading ${dataset.name}…`);
  showReading(dataset.reading);
  readAndTrain().catch(refuse);
}

function steer() {
  const { isStopped = false } = run;
  runner.call('steer', { axes: readAxes(), isSlow: byId('slow').checked, isStopped }).catch(refuse);
}

function stop() {
  if (isIn('comparing')) {
    comparing.abort();
    clearComparison();
    setState('trained', 'You stopped the comparison.');
  } else if (isIn('training') && run.hasRounds && !run.isStopped) {
    run.isStopped = true;
    setText('status', 'Finishing this round. Press Stop again to discard the model.');
    steer();
  } else if (isIn('training') && run.settings.family === 'auto') {
    reset(
      'empty',
      'You pressed Stop. The automatic ensemble has no model until it ends, so nothing was kept.',
    );
  } else reset('empty', 'You pressed Stop before a model was ready, so there is none.');
}

async function compareBackends() {
  comparing = new AbortController();
  const { signal } = comparing;
  setState('comparing', 'Comparing the backends…');
  await compare(run, signal);
  if (!signal.aborted) setState('trained', run.status);
}

function addDataset(facts) {
  const index = datasets.length;
  datasets.push({ ...facts, index, choices: new Map(), reading: { types: {}, drop: [] } });
  byId('dataset').add(new Option(facts.name));
  return index;
}

function openDataset(index) {
  dataset = datasets[index];
  byId('dataset').selectedIndex = index;
  byId('task').value = '';
  byId('columns-card').open = Boolean(dataset.file);
  setText('credit', dataset.credit);
  showTable();
  retrain();
}

async function chooseBackend() {
  const chosen = backends.find(({ name }) => name === byId('backend').value);
  if (chosen.isSoftware && !(await askAboutSoftware([chosen]))) {
    byId('backend').value = backend.name;
    return;
  }
  backend = chosen;
  retrain();
}

watchFiles((file) => {
  byId('slow').checked = false;
  openDataset(addDataset({ name: file.name, credit: 'Your file stays in this browser.', file }));
});
on('dataset', 'change', ({ target }) => openDataset(target.selectedIndex));
on('target', 'change', ({ target }) => chooseTarget(target.value));
on('reading', 'change', ({ target }) => change({ reading: withControl(dataset.reading, target) }));
on('reset-reading', 'click', () =>
  change({ choices: new Map(), reading: { types: {}, drop: [] } }),
);
on('backend', 'change', chooseBackend);
for (const id of ['task', 'family', 'rounds', 'depth', 'effort']) on(id, 'change', retrain);
for (const id of ['rounds', 'depth'])
  on(id, 'input', ({ target }) => setText(`${id}-value`, target.value));
for (const id of ['across', 'up']) {
  on(id, 'change', () => {
    dataset.axes = readAxes();
    if (isIn('training')) steer();
    else if (hasModel() || isIn('finishing')) redrawSurface(runner, run).catch(refuse);
  });
}
on('slow', 'change', () => isIn('training') && steer());
for (const id of ['row', 'runtime']) on(id, 'input', () => showRow(runner, run).catch(refuse));
on('train', 'click', retrain);
on('stop', 'click', stop);
on('compare', 'click', () => compareBackends().catch(refuse));
on('download', 'click', () =>
  runner.call('save').then(
    (blob) => download('model.json', blob),
    () => showError('This model is too large to save from a page. Try fewer or shallower trees.'),
  ),
);
on('settings', 'submit', (event) => event.preventDefault());

for (const sample of SAMPLES) addDataset(sample);
byId('slow').checked = !matchMedia('(prefers-reduced-motion: reduce)').matches;
openDataset(0);
