import { invalidData, show } from '../core/errors.js';
import { indices, sum } from '../core/math.js';
import { checkOptions, oneOf } from '../core/options.js';
import { checkpoint } from '../core/pause.js';
import type { ClassTarget } from '../data/targets.js';
import type { Input, Label, Target } from '../data/types.js';
import type { AnyClassifier } from '../ensemble/classifier.js';
import { type Curve, calibrated, type Scaling } from '../ensemble/decisions/calibration.js';
import { CalibratedClassifier } from '../ensemble/decisions/index.js';
import { minimize } from '../ensemble/linear/lbfgs.js';
import {
  classTotals,
  HELD_OUT_RULES,
  type HeldOut,
  type HeldOutOptions,
  predictHeldOut,
} from './held-out.js';

/** Options of `calibrate`. */
export interface CalibrateOptions extends HeldOutOptions {
  /** `'sigmoid'`, the default, is a temperature for many classes. `'isotonic'` needs a thousand rows or so. */
  readonly method?: 'sigmoid' | 'isotonic';
}

/** The floors under ln p to try where a probability is 0, as when no tree of a forest voted for a class. */
const FLOORS = [1e-12, 1e-4, 1e-3, 1e-2];

/** Minimises the log loss. Targets are smoothed as by Platt (1999), so that separable rows keep a finite slope. */
async function fitScaling(
  { values, target: { labels }, weights: given }: HeldOut<ClassTarget>,
  floor: number,
  hasBiases: boolean,
  signal?: AbortSignal,
): Promise<{ scaling: Scaling; loss: number }> {
  const [rows, width] = values.shape;
  const unit = sum(given) / given.filter((weight) => weight > 0).length;
  const weights = given.map((weight) => weight / unit);
  const totals = classTotals('calibrate', labels, weights, width);
  // Many classes share one doubt, so that it stays small beside the rows of each.
  const doubts = totals.map((total) => 1 / ((width === 2 ? total : sum(totals)) + 2));
  const logarithms = values.data.map((p) => Math.log(p + floor));
  const scalingAt = ([slope, ...biases]: Float64Array): Scaling => ({ floor, slope, biases });
  const best = await minimize(Float64Array.of(1, ...totals.map(() => 0)), {
    tolerance: 1e-11 * rows,
    preconditioner: async () => (vector) => vector.map((value) => value / rows),
    async gradient(point) {
      await checkpoint(signal);
      const { data } = calibrated(values, scalingAt(point));
      const gradient = new Float64Array(1 + width);
      for (let row = 0, at = 0; row < rows; row++) {
        const doubt = doubts[labels[row]];
        for (let k = 0; k < width; k++, at++) {
          const error =
            weights[row] * (data[at] - (k === labels[row] ? 1 - doubt : doubt / (width - 1)));
          gradient[0] += error * logarithms[at];
          if (hasBiases) gradient[1 + k] += error;
        }
      }
      return gradient;
    },
  });
  const { data } = calibrated(values, scalingAt(best));
  return {
    scaling: scalingAt(best),
    loss: -sum(
      weights.map((weight, row) => weight && weight * Math.log(data[row * width + labels[row]])),
    ),
  };
}

/** With many classes, biases join the temperature only if they repay their number, as after class weights. */
async function chooseScaling(held: HeldOut<ClassTarget>, signal?: AbortSignal): Promise<Scaling> {
  const {
    data,
    shape: [rows, width],
  } = held.values;
  const fits: { scaling: Scaling; loss: number }[] = [];
  for (const floor of data.includes(0) ? FLOORS : FLOORS.slice(0, 1)) {
    if (width > 2) fits.push(await fitScaling(held, floor, false, signal));
    const { scaling, loss } = await fitScaling(held, floor, true, signal);
    // The penalty is that of the Bayesian information criterion.
    fits.push({ scaling, loss: loss + ((width - 1) * Math.log(rows)) / 2 });
  }
  return fits.reduce((a, b) => (b.loss < a.loss ? b : a)).scaling;
}

/** The rising function of class k's probability that best fits its rows, by pooling adjacent violators. */
function fitCurve(
  {
    values: {
      data,
      shape: [rows, width],
    },
    target: { labels },
    weights,
  }: HeldOut<ClassTarget>,
  k: number,
): Curve {
  const blocks: { low: number; high: number; weight: number; hits: number }[] = [];
  const order = indices(rows)
    .filter((row) => weights[row] > 0)
    .sort((a, b) => data[a * width + k] - data[b * width + k]);
  for (let at = 0; at < order.length; ) {
    const p = data[order[at] * width + k];
    const block = { low: p, high: p, weight: 0, hits: 0 };
    for (; at < order.length && data[order[at] * width + k] === p; at++) {
      block.weight += weights[order[at]];
      if (labels[order[at]] === k) block.hits += weights[order[at]];
    }
    for (
      let last = blocks.at(-1);
      last && last.hits * block.weight >= block.hits * last.weight;
      last = blocks.at(-1)
    ) {
      Object.assign(block, {
        low: last.low,
        weight: block.weight + last.weight,
        hits: block.hits + last.hits,
      });
      blocks.pop();
    }
    blocks.push(block);
  }
  const points = blocks.flatMap(({ low, high, weight, hits }) =>
    [...new Set([low, high])].map((input) => [input, hits / weight]),
  );
  return { inputs: points.map(([input]) => input), outputs: points.map(([, output]) => output) };
}

/**
 * Returns a classifier whose probabilities match how often each class turns out to be right.
 *
 * @param model A fitted classifier, which is left as it is.
 * @param x Rows that it was not trained on.
 * @param y Their labels.
 * @param options The method, and any row weights.
 * @example
 * ```js
 * const honest = await calibrate(model, x, y, { method: 'sigmoid' });
 * const probabilities = await honest.predictProba(x);
 * ```
 */
export async function calibrate<Model extends AnyClassifier>(
  model: Model,
  x: Input,
  y: Target<Label | bigint>,
  options: CalibrateOptions = {},
): Promise<CalibratedClassifier<Model['classes'][number]>> {
  const checked = checkOptions(
    'calibrate',
    { ...HELD_OUT_RULES, method: oneOf('sigmoid', 'isotonic') },
    options,
  );
  const held = await predictHeldOut<ClassTarget>(
    'calibrate',
    ['classification'],
    model,
    x,
    y,
    checked,
  );
  const [, width] = held.values.shape;
  const absent = classTotals('calibrate', held.target.labels, held.weights, width).indexOf(0);
  if (absent >= 0)
    throw invalidData(
      `calibrate needs rows of every class, and has none of ${show(model.classes[absent])}.`,
    );
  const calibration =
    checked.method === 'isotonic'
      ? { curves: (width === 2 ? [1] : [...indices(width)]).map((k) => fitCurve(held, k)) }
      : await chooseScaling(held, checked.signal);
  return held.wrap(CalibratedClassifier<Model['classes'][number]>, { calibration });
}
