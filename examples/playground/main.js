// Connects the controls to the jobs.
import { readCsv } from './data/csv.js';
import { DATASETS } from './data/datasets.js';
import { inferTask, makeProblem } from './data/problem.js';
import { enqueue, showError, showStatus, start, stop } from './jobs.js';
import { clearResults, finished, redrawSurface, trainAndShow } from './results.js';
import { BACKENDS, probeBackends } from './run/backends.js';
import { COMPARED_GRID, COMPARED_ROUNDS, timeBackend } from './run/compare.js';
import { MODELS } from './run/models.js';
import {
  readAxes,
  readSettings,
  showBackends,
  showProblem,
  showTable,
  watchFiles,
} from './view/controls.js';
import { byId, download, setOptions } from './view/dom.js';
import { showRow } from './view/explanation.js';
import { formatCount } from './view/format.js';
import { showTimings } from './view/timings.js';

const datasets = [...DATASETS];
let opened;
let table;

const on = (id, type, listener) => byId(id).addEventListener(type, listener);
const namesOf = (list) => list.map(({ name }) => name);
const readProblem = () => makeProblem(table, byId('target').value, byId('task').value);

async function retrain(signal) {
  const dataset = datasets[byId('dataset').selectedIndex];
  let axes = readAxes();
  if (dataset !== opened) {
    table = await dataset.load();
    opened = dataset;
    showTable(table, dataset);
    axes = dataset.axes ?? [];
  }
  // First, so that a target that cannot be learnt leaves the last model in place.
  const problem = readProblem();
  clearResults();
  showTimings(BACKENDS);
  showProblem(problem, axes);
  await trainAndShow(problem, readSettings(), signal);
}

/** Read before anything changes, so that a bad file costs neither the data nor the model. */
async function openFile(file) {
  const columns = await readCsv(file);
  datasets.push({
    name: file.name,
    credit: 'Your file stays in this browser.',
    load: () => columns,
  });
  byId('dataset').add(new Option(file.name));
  byId('dataset').selectedIndex = datasets.length - 1;
  start(retrain);
}

async function compare(signal) {
  const [problem, settings, results] = [readProblem(), readSettings(), new Map()];
  const show = (backend, result) => showTimings(BACKENDS, results.set(backend, result));
  await probed;
  for (const backend of BACKENDS.filter(({ isAvailable }) => isAvailable)) {
    showStatus(`Timing ${backend.name}…`);
    show(backend, { note: 'Running…' });
    const failed = (error) => ({ note: signal.aborted ? 'Stopped' : `Failed: ${error.message}` });
    show(backend, await timeBackend(backend, problem, settings, signal).catch(failed));
    signal.throwIfAborted();
  }
  showStatus('Compared the backends.');
}

setOptions(byId('dataset'), namesOf(datasets));
setOptions(byId('family'), namesOf(MODELS));
showBackends();
byId('job').textContent =
  `This model and data, after a warm-up: a fit of ${COMPARED_ROUNDS} rounds, then ` +
  `${formatCount(COMPARED_GRID ** 2)} predictions. Small data favours the CPU.`;
byId('slow').checked = !matchMedia('(prefers-reduced-motion: reduce)').matches;

watchFiles((file) => openFile(file).catch(showError));
on('target', 'change', ({ target }) => {
  byId('task').value = inferTask(table.get(target.value));
});
for (const id of ['dataset', 'target', 'task', 'family', 'backend', 'rounds', 'depth'])
  on(id, 'change', () => start(retrain));
for (const id of ['rounds', 'depth']) {
  on(id, 'input', ({ target }) => {
    byId(`${id}-value`).textContent = target.value;
  });
}
for (const id of ['across', 'up']) on(id, 'change', () => enqueue(redrawSurface));
on('row', 'input', () => showRow(finished));
on('train', 'click', () => start(retrain));
on('stop', 'click', stop);
on('compare', 'click', () => start(compare));
on('download', 'click', () => download('model.json', JSON.stringify(finished.model)));

start(retrain);
const probed = probeBackends().then(() => {
  showBackends();
  showTimings(BACKENDS);
}, showError);
