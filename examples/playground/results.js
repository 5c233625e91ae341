// Trains a model while the cards follow it.
import { showStatus } from './jobs.js';
import { activate, describeEngine } from './run/backends.js';
import { heldOutScore, replayCurve } from './run/evaluate.js';
import { makePlane, predictPlane } from './run/slice.js';
import { train } from './run/train.js';
import { showChart, showCurve } from './view/charts.js';
import { readAxes } from './view/controls.js';
import { byId } from './view/dom.js';
import { clearExplanations, showExplanations } from './view/explanation.js';
import { formatSeconds } from './view/format.js';
import { clearScore, showScore } from './view/score.js';
import { clearSurface, showSurface } from './view/surface.js';

const GRID = { live: 96, finished: 256 };
const SLOW_ROUND_MS = 30;
/** At full speed, how long training runs between pictures. */
const PICTURE_MS = 200;

/** The `{ model, problem, backend }` that the cards show, once it has trained. */
export let finished;
let surface;

async function drawSurface({ model, problem, backend }, size) {
  const names = readAxes();
  if (!surface?.plane.axes.every((axis, index) => axis.name === names[index])) {
    const plane = makePlane(model, problem, names);
    const classes = problem.task === 'classification' ? model.classes : undefined;
    surface = { plane, paint: showSurface(plane, problem, classes) };
  }
  surface.paint(await predictPlane(model, surface.plane, backend.isSoftware ? GRID.live : size));
}

export async function redrawSurface() {
  if (!finished) return;
  await activate(finished.backend);
  await drawSurface(finished, GRID.finished);
}

export function clearResults() {
  finished?.model.dispose();
  finished = surface = undefined;
  byId('download').disabled = true;
  byId('progress').value = 0;
  clearSurface();
  clearScore();
  showChart('curve');
  clearExplanations();
}

export async function trainAndShow(problem, settings, signal) {
  const { family, backend } = settings;
  const classMeasure = family.isLive ? 'Log loss' : 'Error rate';
  const measure = problem.task === 'classification' ? classMeasure : 'RMSE';
  const history = [];
  let drawnAt = -Infinity;

  async function onRound(model, progress) {
    byId('progress').value = progress.iteration / progress.total;
    if (!family.isLive) return;
    history.push(progress);
    // A hidden tab's timers run once a second.
    const isSlow = byId('slow').checked && !document.hidden;
    if (!isSlow && performance.now() - drawnAt < PICTURE_MS) return;
    const pause = new Promise((resolve) => setTimeout(resolve, isSlow ? SLOW_ROUND_MS : 0));
    showCurve(history, measure);
    showScore(problem.task, await heldOutScore(model, problem));
    await drawSurface({ model, problem, backend }, GRID.live);
    await pause;
    drawnAt = performance.now();
  }

  showStatus(`Training on ${backend.name}…`);
  const { model, info, seconds } = await train(problem, settings, signal, onRound);
  finished = { model, problem, backend };
  byId('download').disabled = false;
  showScore(problem.task, await heldOutScore(model, problem));
  showExplanations(finished);
  await drawSurface(finished, GRID.finished);
  if (!family.isLive)
    for await (const point of replayCurve(model, problem, signal)) history.push(point);
  showCurve(history, measure);

  const rounds = history.at(-1).iteration;
  showStatus(
    `${signal.aborted ? 'Stopped after' : 'Trained'} ${rounds} ${rounds > 1 ? 'rounds' : 'round'} ` +
      `in ${formatSeconds(seconds)} on ${info.backend}: ${describeEngine(info, backend)}.`,
  );
}
