// The report's plots, each with a caption on how to read it.
import { clamp, sum } from '../../core/math.js';
import type { AnyModel } from '../../ensemble/rebuild.js';
import { shapValues } from '../../explain/shap.js';
import { snapshotOf } from '../../explain/snapshot.js';
import { scorerFor } from '../../metrics/scorers.js';
import * as plot from '../../plot/index.js';
import type { Round } from '../checkpoint.js';
import { collect, type Examples, type Labelled } from '../examples.js';
import { shuffledImportances, treeImportances } from '../importances.js';
import { ifSupported } from '../models.js';
import { type Predicted, quantilesOf, type Scores, truthReader } from '../scores.js';
import { startSample } from '../split.js';
import type { Advance } from '../terminal.js';
import { plotAgainstActual } from './scatter.js';

/** The rows that the model was scored on, with its predictions and scores. */
interface Scored {
  readonly predicted: Predicted;
  readonly metrics: Scores;
  /** Starts a pass over the rows that were scored. */
  read(): AsyncIterable<Examples>;
}

/** Everything that a report shows. */
export interface Report {
  readonly model: AnyModel;
  readonly data: Labelled;
  readonly facts: readonly (readonly [name: string, text: string])[];
  readonly notes: readonly string[];
  readonly history: readonly Round[];
  /** Absent if no row could be held out. */
  readonly scored?: Scored;
}

export interface Figure {
  readonly svg: string;
  readonly caption: string;
}

/** A plot's width in pixels: two plots fit across a desktop, and one is legible on a phone. */
const width = 440;
const SAMPLE_ROWS = 1000;
/** The most rows × outputs × nodes that SHAP may visit, which takes a few seconds. */
const SHAP_WORK = 2 ** 29;
/** The most SHAP values to hold: rows × outputs × features. */
const SHAP_VALUES = 2 ** 22;
const CURVE_POINTS = 12;

/** Yields about `most` of the scored rows, spread evenly. */
async function* sampled({ read, predicted }: Scored, most: number): AsyncGenerator<Examples> {
  const wanted = startSample(predicted.truth.length, most);
  for await (const { xs, ys, rows, group } of read()) {
    const picks = Array.from(ys, (_, at) => at).filter((at) => wanted(ys[at], group?.[at]));
    const take = <Value>(cells: ArrayLike<Value>): Value[] => picks.map((at) => cells[at]);
    const columns = Object.entries(xs.columns).map(([name, cells]) => [name, take(cells)]);
    yield {
      xs: { columns: Object.fromEntries(columns) },
      ys: take(ys),
      rows: take(rows),
      group: group && take(group),
    };
  }
}

function fitFigures({ model, scored }: Report): Figure[] {
  if (!scored || model.task === 'ranking') return [];
  const { truth, prediction, sampleWeight } = scored.predicted;
  if (model.task === 'regression') {
    const levels = quantilesOf(model);
    const column = Math.floor(prediction.shape[1] / 2);
    const name = levels ? `Predicted ${levels[column]} quantile` : 'Predicted';
    const predicted = truth.map((_, row) => prediction.data[row * prediction.shape[1] + column]);
    const svg = plotAgainstActual(truth as number[], predicted, name, width);
    return [{ svg, caption: 'Each dot is a row. A perfect prediction is on the dashed line.' }];
  }
  const options = { classes: model.classes, sampleWeight, width };
  const confusion = {
    svg: plot.plotConfusionMatrix(truth, model.decide(prediction), options),
    caption: 'Right answers are on the diagonal. A shade is a share of the true class.',
  };
  if (!scored.metrics.rocAuc) return [confusion];
  const caption = 'The nearer the top left, the better. The dashed line is a guess.';
  return [confusion, { svg: plot.plotRoc(truth, prediction, options), caption }];
}

/** Maps some rounds to the loss on the scored rows, using only the trees up to each round. */
async function heldOutLosses(
  { model, data }: Report,
  { read }: Scored,
  metric: 'logLoss' | 'rmse',
  last: number,
): Promise<Map<number, number>> {
  // The rounds are spaced quadratically: closer together at the start, where the curve bends.
  const steps = Array.from({ length: CURVE_POINTS + 1 }, (_, at) => (at / CURVE_POINTS) ** 2);
  const totals = new Map(steps.map((step) => [Math.round(1 + step * (last - 1)), 0]));
  const classes = model.task === 'classification' ? { classes: model.classes } : {};
  const [{ score }, power] = [scorerFor(model.task, metric), metric === 'rmse' ? 2 : 1];
  const truthOf = truthReader(model, data);
  let allWeight = 0;
  for await (const batch of read()) {
    const { xs, sampleWeight } = batch;
    const [truth, weight] = [truthOf(batch), sampleWeight ? sum(sampleWeight) : batch.rows.length];
    for (const [iterations, total] of totals) {
      const loss = score(truth, await model.predictMatrix(xs, { iterations }), {
        ...classes,
        sampleWeight,
      });
      totals.set(iterations, total + weight * loss ** power);
    }
    allWeight += weight;
  }
  return new Map([...totals].map(([round, total]) => [round, (total / allWeight) ** (1 / power)]));
}

async function learningCurve(report: Report): Promise<Figure[]> {
  const { model, history, scored } = report;
  if (history[0]?.train === undefined) return [];
  const option = (name: string): unknown => model.options[name];
  const metric =
    option('loss') === 'logLoss' ? 'logLoss' : option('loss') === 'squaredError' && 'rmse';
  const other = model.task === 'ranking' ? 'NDCG' : 'Loss';
  const measure = metric ? { logLoss: 'Log loss', rmse: 'RMSE' }[metric] : other;
  const draw = (rounds: readonly Round[], caption: string, more?: object): Figure[] => [
    { svg: plot.plotLearningCurve(rounds, { width, measure, ...more }), caption },
  ];
  if (history[0].validation !== undefined) {
    const caption = 'Validation rows are set aside from the training rows, to choose when to stop.';
    const best = { bestIteration: Reflect.get(model, 'bestIteration') };
    if (!option('metric')) return draw(history, caption, best);
    // The training loss is not in the metric's units, so only the validation score is drawn.
    const alone = history.map(({ iteration, validation }) => ({ iteration, validation }));
    return draw(alone, caption, { ...best, measure: option('metric') });
  }
  if (!metric || !scored || option('classWeight'))
    return draw(history, 'On the training rows, after each round.');
  const losses = await heldOutLosses(report, scored, metric, history.length);
  return draw(
    history.map((round) => ({ ...round, validation: losses.get(round.iteration) })),
    'Validation is on the held-out rows. If it is still falling, more rounds would help; if it rises, fewer.',
  );
}

async function importances({ model, data, scored }: Report): Promise<Figure[]> {
  const canShuffle = scored && scored.predicted.prediction.shape[1] === 1;
  const found =
    (await treeImportances(model)) ??
    (scored && (canShuffle || model.task === 'classification')
      ? await shuffledImportances(model, data, await collect(sampled(scored, SAMPLE_ROWS)))
      : undefined);
  if (!found) return [];
  const svg = plot.plotImportances(found.importances, { width, maxFeatures: 15 });
  return [{ svg, caption: `Each feature's ${found.meaning}.` }];
}

async function shapSummary({ model, scored }: Report): Promise<Figure[]> {
  const empty = await ifSupported(() => shapValues(model, []));
  if (!scored || !empty) return [];
  const outputs = empty.baseValues.length;
  const nodes = sum(
    snapshotOf('report', model).predictor.trees.map(({ feature }) => feature.length),
  );
  const affordable = Math.min(SHAP_WORK / nodes, SHAP_VALUES / model.features.length) / outputs;
  const { xs, rows } = await collect(sampled(scored, clamp(affordable, 20, SAMPLE_ROWS)));
  if (rows.length === 0) return [];
  const svg = plot.plotShapSummary(model, xs, await shapValues(model, xs), { width });
  return [
    { svg, caption: 'Each dot is a row, placed by how far that feature moved its prediction.' },
  ];
}

export async function drawFigures(report: Report, advance: Advance): Promise<Figure[]> {
  const steps = [fitFigures, learningCurve, importances, shapSummary];
  const figures: Figure[] = [];
  for (const [at, step] of steps.entries()) {
    figures.push(...(await step(report)));
    advance((at + 1) / steps.length);
  }
  return figures;
}
