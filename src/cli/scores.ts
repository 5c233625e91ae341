// Scores a model, and a baseline that always predicts the best constant for the same rows.

import { invalidData, show } from '../core/errors.js';
import { gather } from '../core/gather.js';
import { indices, sum } from '../core/math.js';
import { CategoryCodes } from '../data/category-codes.js';
import { toScalar } from '../data/cells.js';
import type { Label, Matrix } from '../data/types.js';
import { WrapperPredictor } from '../ensemble/decisions/wrapper.js';
import type { AnyModel } from '../ensemble/rebuild.js';
import { weightedQuantile } from '../loss/robust.js';
import { RANKING_DEPTH } from '../metrics/ranking.js';
import { type Metric, type Scorer, scorerFor } from '../metrics/scorers.js';
import { listNames } from '../table/names.js';
import type { Ran } from './backend.js';
import { type Examples, type Labelled, locateError } from './examples.js';
import { aligned, formatScore } from './terminal.js';
import { invalidOption } from './wording.js';

export interface Predicted extends Ran {
  /** The true targets: the model's own class labels, or numbers. */
  readonly truth: Label[];
  readonly prediction: Matrix;
  readonly sampleWeight?: number[];
  readonly group?: Label[];
}

export interface Score {
  readonly model: number;
  readonly baseline: number;
  readonly greaterIsBetter: boolean;
}

/** Scores by metric name, with the main metric first. */
export type Scores = Record<string, Score>;

export const METRIC_TITLES: Record<string, string> = {
  accuracy: 'Accuracy',
  logLoss: 'Log loss',
  rocAuc: 'ROC AUC',
  rmse: 'RMSE',
  mae: 'MAE',
  r2: 'R²',
  pinball: 'Pinball loss',
  poissonDeviance: 'Poisson deviance',
  f1: 'F1',
  precision: 'Precision',
  recall: 'Recall',
  brier: 'Brier score',
  averagePrecision: 'Average precision',
  ndcg: `NDCG@${RANKING_DEPTH}`,
};

/** A metric's title for the middle of a sentence. Abbreviations and people's names keep their capitals. */
export const metricInSentence = (metric: string): string =>
  ['logLoss', 'pinball'].includes(metric)
    ? METRIC_TITLES[metric].toLowerCase()
    : METRIC_TITLES[metric];

export const BASELINES = {
  classification: "the baseline always gives these rows' class shares",
  regression: 'the baseline always gives the best constant for these rows',
  ranking: 'the baseline is a random order',
};

/** The model inside any calibration, threshold or conformal margin. */
export function unwrapped(model: AnyModel): AnyModel {
  const { predictor } = model.fitted;
  return predictor instanceof WrapperPredictor
    ? unwrapped(predictor.member.estimator as AnyModel)
    : model;
}

/** The quantile that each output estimates, if the model was fitted with the quantile loss. */
export function quantilesOf(model: AnyModel): number[] | undefined {
  const { options } = unwrapped(model);
  if (options.loss !== 'quantile') return undefined;
  return [options.quantile ?? 0.5].flat().map(Number);
}

/** Returns a function that maps targets to the model's labels, such as a file's "1" to class 1. */
export function truthReader(model: AnyModel, data: Labelled): (batch: Examples) => Label[] {
  const classes = model.task === 'classification' ? model.classes : undefined;
  const codes = classes && new CategoryCodes({ categories: classes });
  return ({ ys, rows }) =>
    Array.from(ys, (label, at) => {
      const known = classes && codes ? classes[codes.codeOf(label, false)] : label;
      if (classes ? known !== undefined : typeof label === 'number') return known;
      const expects = classes
        ? `one of the model's classes: ${listNames(classes.map(String))}`
        : 'a number';
      throw invalidData(
        `At ${data.table.locate(rows[at])}, column ${show(data.target)} holds ${show(label)}, ` +
          `which is not ${expects}.`,
      );
    });
}

/** Predicts every batch and joins the results. Returns undefined if there are no rows. */
export async function predictAll(
  model: AnyModel,
  data: Labelled,
  batches: AsyncIterable<Examples>,
): Promise<Predicted | undefined> {
  const truthOf = truthReader(model, data);
  const own: Predicted[] = [];
  for await (const batch of batches) {
    const { engine, backend, ...prediction } = await model
      .predictMatrix(batch.xs)
      .catch((error) => locateError(error, data, [batch]));
    const sampleWeight = batch.sampleWeight && Array.from(batch.sampleWeight);
    const group = batch.group && (Array.from(batch.group, toScalar) as Label[]);
    own.push({ engine, backend, prediction, truth: truthOf(batch), sampleWeight, group });
  }
  const parts = gather(data.cluster, own).flat();
  if (parts.length === 0) return undefined;
  const truth = parts.flatMap((part) => part.truth);
  const [, width] = parts[0].prediction.shape;
  const values = new Float64Array(truth.length * width);
  parts.reduce((at, { prediction }) => {
    values.set(prediction.data, at);
    return at + prediction.data.length;
  }, 0);
  return {
    ...parts[0],
    truth,
    prediction: { data: values, shape: [truth.length, width] },
    sampleWeight: parts[0].sampleWeight && parts.flatMap((part) => part.sampleWeight ?? []),
    group: parts[0].group && parts.flatMap((part) => part.group ?? []),
  };
}

function constant(rows: number, values: number[]): Matrix {
  const data = new Float64Array(rows * values.length).map((_, at) => values[at % values.length]);
  return { data, shape: [rows, values.length] };
}

export function meanOf({ truth, sampleWeight }: Predicted, term: (row: number) => number): number {
  let total = 0;
  for (let row = 0; row < truth.length; row++) total += (sampleWeight?.[row] ?? 1) * term(row);
  return total / (sampleWeight ? sum(sampleWeight) : truth.length);
}

function weightedQuantiles({ truth, sampleWeight }: Predicted, levels: number[]): number[] {
  const y = Float64Array.from(truth as number[]);
  return levels.map((level) => weightedQuantile(y, level, sampleWeight));
}

/** Whether each row adds up to 1. Imported one-versus-all probabilities do not. */
function addsUp({ data, shape: [rows, width] }: Matrix): boolean {
  return indices(rows).every(
    (row) => Math.abs(sum(data.subarray(row * width, (row + 1) * width)) - 1) < 0.01,
  );
}

/** The metric to compare a model's predictions by. Accuracy would not do: a rare class barely moves it. */
export function lossOf(model: AnyModel, prediction: Matrix): string {
  if (model.task === 'ranking') return 'ndcg';
  if (model.task === 'regression') return quantilesOf(model) ? 'pinball' : 'rmse';
  // One true class with probability 0, as a tree or a vote may give, would swamp the log loss.
  return addsUp(prediction) && !prediction.data.includes(0) ? 'logLoss' : 'brier';
}

/** A scorer for predictions of the rows of `sample`, which knows their weights and queries. */
export function sampleScorer(model: AnyModel, metric: string, sample: Examples): Scorer {
  const scorer = scorerFor(model.task, metric as Metric, { quantile: quantilesOf(model) });
  const classes = model.task === 'classification' && { classes: model.classes };
  const options: object =
    model.task === 'ranking'
      ? { group: sample.group }
      : { ...classes, sampleWeight: sample.sampleWeight };
  return { ...scorer, score: (truth, prediction) => scorer.score(truth, prediction, options) };
}

/** The metrics that judge labels, which a model with a threshold does not take from the largest probability. */
const OF_LABELS = ['accuracy', 'f1', 'precision', 'recall'];

/** `asked` names metrics to give besides the usual ones. */
export function scoresOf(
  model: AnyModel,
  predicted: Predicted,
  asked: readonly string[] = [],
): Scores {
  const { truth, prediction, sampleWeight, group } = predicted;
  const classes = model.task === 'classification' ? model.classes : undefined;
  const options =
    model.task === 'ranking' ? { group } : { ...(classes && { classes }), sampleWeight };
  const levels = quantilesOf(model);
  const decided = (): Matrix => {
    const labels = model.task === 'classification' ? model.decide(prediction) : [];
    const width = prediction.shape[1];
    return {
      ...prediction,
      data: prediction.data.map((_, at) =>
        Number(classes?.[at % width] === labels[Math.floor(at / width)]),
      ),
    };
  };
  const withBaseline = (metric: string, values: number[]): Score => {
    const { score, greaterIsBetter } = scorerFor(model.task, metric as Metric, {
      quantile: levels,
    });
    const [own, baseline] = [
      OF_LABELS.includes(metric) ? decided() : prediction,
      constant(truth.length, values),
    ].map((each) => score(truth, each, options as Parameters<typeof score>[2]));
    return { model: own, baseline, greaterIsBetter };
  };
  const more = (values: (metric: string) => number[]): Scores =>
    Object.fromEntries(asked.map((metric) => [metric, withBaseline(metric, values(metric))]));
  if (model.task === 'ranking') return { ndcg: withBaseline('ndcg', [0]), ...more(() => [0]) };
  if (classes) {
    const shares = classes.map((label) => meanOf(predicted, (row) => Number(truth[row] === label)));
    return {
      accuracy: withBaseline('accuracy', shares),
      ...(addsUp(prediction) && { logLoss: withBaseline('logLoss', shares) }),
      ...(shares.filter(Boolean).length > 1 && { rocAuc: withBaseline('rocAuc', shares) }),
      ...more(() => shares),
    };
  }
  if (levels?.length === prediction.shape[1]) {
    const quantiles = weightedQuantiles(predicted, levels);
    return { pinball: withBaseline('pinball', quantiles), ...more(() => quantiles) };
  }
  if (prediction.shape[1] > 1)
    throw invalidOption(
      `The model has ${prediction.shape[1]} outputs, and --target names only one.`,
    );
  const mean = [meanOf(predicted, (row) => Number(truth[row]))];
  return {
    rmse: withBaseline('rmse', mean),
    mae: withBaseline('mae', weightedQuantiles(predicted, [0.5])),
    // R² is 0 for the mean by definition, and has no meaning if the targets are all alike.
    ...(truth.some((y) => y !== truth[0]) && { r2: { ...withBaseline('r2', mean), baseline: 0 } }),
    ...more((metric) =>
      ['mae', 'pinball'].includes(metric) ? weightedQuantiles(predicted, [0.5]) : mean,
    ),
  };
}

export const beatsBaseline = ({ model, baseline, greaterIsBetter }: Score): boolean =>
  greaterIsBetter ? model > baseline : model < baseline;

export function scoreLines(scores: Scores): string[] {
  const rows = Object.entries(scores).map(([name, score]) => [
    `  ${METRIC_TITLES[name]}`,
    formatScore(score.model),
    formatScore(score.baseline),
    beatsBaseline(score) ? '' : 'no better than the baseline',
  ]);
  return aligned([['', 'model', 'baseline', ''], ...rows]);
}
