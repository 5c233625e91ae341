// Finds which backends this browser has, and runs the same job on each.
import { max } from 'd3-array';
import { Runner } from './runner.js';
import { askAboutSoftware } from './view/controls.js';
import { bar, byId, html, setText, tableRow } from './view/dom.js';
import { formatCount, formatNumber, formatSeconds, unitOf } from './view/format.js';

const JOB = { rounds: 10, predictedRows: 10_000 };

/** Each has a `name`. A GPU's also has the reason it is `missing`, or `device` and `isSoftware`. */
export const backends = [{ name: 'cpu' }, { name: 'wasm' }];
/** A worker of its own, since the backend is global and the model must keep the one it has. */
const runner = new Runner();

async function probeGpuBackends() {
  const probe = new Worker(new URL('./worker/probe.js', import.meta.url), { type: 'module' });
  const found = await new Promise((resolve) => {
    const missing = 'The check for it could not be loaded.';
    probe.onmessage = ({ data }) => resolve(data);
    probe.onerror = () => resolve(['webgl', 'webgpu'].map((name) => ({ name, missing })));
  });
  probe.terminate();
  for (const { name, missing, isSoftware } of found) {
    const note = missing ? ' (unavailable)' : isSoftware ? ' (software driver)' : '';
    byId('backend').add(
      Object.assign(new Option(name + note, name), { disabled: Boolean(missing) }),
    );
  }
  backends.push(...found);
  showResults(new Map());
}

const probed = probeGpuBackends();

const largestDifference = (one, other) =>
  max(one.predictions, (value, at) => Math.abs(value - other.predictions[at]));

function idleNote({ missing, isSoftware, device = 'CPU' }) {
  if (missing) return `Unavailable. ${missing}`;
  return isSoftware ? 'Software driver (not a GPU)' : device;
}

/** `results` maps a backend to its `{ engine, fit, predict, predictions }`, or to a `{ note }`. */
function showResults(results) {
  const timed = [...results.values()].filter(({ predictions }) => predictions);
  const rows = backends.map((backend) => {
    const result = results.get(backend);
    if (!timed.includes(result)) {
      const row = tableRow(backend.name, result?.note ?? idleNote(backend));
      row.lastChild.colSpan = 4;
      return row;
    }
    const time = (job) => {
      const share = result[job] / max(timed, (each) => each[job]);
      return html('div', {}, formatSeconds(result[job]), bar(share));
    };
    const difference =
      result === timed[0] ? '–' : formatNumber(largestDifference(result, timed[0]));
    return tableRow(backend.name, result.engine, time('fit'), time('predict'), difference);
  });
  byId('timings').replaceChildren(...rows);
  return timed;
}

function describeAgreement(timed, problem) {
  if (timed.length < 2) return 'Fewer than two backends ran, so no predictions can be compared.';
  const largest = max(timed, (one) => max(timed, (other) => largestDifference(one, other)));
  const unit = problem.task === 'classification' ? 'probability' : unitOf(problem);
  return (
    `The largest difference between any two backends' predictions is ${formatNumber(largest)}, in ${unit}. ` +
    'Each fits its own trees, so rounding can change the choice between two equally good splits.'
  );
}

export function clearComparison() {
  runner.close();
  showResults(new Map());
  setText('agreement', '');
}

/** `run` holds the inputs of the jobs that made the model on show, and its `problem`. */
export async function compare(run, signal) {
  await probed;
  const software = backends.filter(({ isSoftware }) => isSoftware);
  const runsSoftware = software.length > 0 && !signal.aborted && (await askAboutSoftware(software));
  if (signal.aborted) return;
  clearComparison();
  // The automatic ensemble has no rounds, and is mostly boosters.
  const family = run.settings.family === 'auto' ? 'boosting' : run.settings.family;
  const results = new Map();
  await runner.call('read', run.file);
  await runner.call('pose', run.choices);
  for (const backend of backends.filter(({ missing }) => !missing)) {
    if (backend.isSoftware && !runsSoftware) {
      results.set(backend, { note: 'Not run: a software driver, which you declined.' });
      continue;
    }
    showResults(results.set(backend, { note: 'Running…' }));
    const timing = runner.call('time', { ...run.settings, ...JOB, family, backend });
    results.set(backend, await timing.catch(({ message }) => ({ note: `Failed. ${message}` })));
  }
  runner.close();
  setText('agreement', describeAgreement(showResults(results), run.problem));
}

setText(
  'job',
  `After a warm-up, each backend fits ${JOB.rounds} rounds of this model (of gradient boosting, for the ` +
    `automatic ensemble) and makes ${formatCount(JOB.predictedRows, 'prediction')} of held-out rows. ` +
    'Small data favours the CPU.',
);
