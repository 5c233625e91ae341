// What calibration, thresholds and intervals share: a model's predictions of rows that it was not trained on.
import { EnsembleError, invalidData, show } from '../core/errors.js';
import { abortSignal, perRow, type Rules } from '../core/options.js';
import { type AnyTarget, alignTarget, readClasses, readNumbers } from '../data/targets.js';
import type { Input, Matrix, Target, Task } from '../data/types.js';
import { openValues } from '../data/values.js';
import { readWeights } from '../data/weights.js';
import { type Learned, WrapperPredictor } from '../ensemble/decisions/wrapper.js';
import { Member } from '../ensemble/members/member.js';
import type { CommonOptions } from '../ensemble/options.js';
import type { AnyModel } from '../ensemble/rebuild.js';
import { isOwnEstimator } from '../ensemble/registry.js';

/** The options that `calibrate` and `tuneThreshold` share. */
export interface HeldOutOptions {
  /** A weight per row. Default: every row weighs 1. */
  readonly sampleWeight?: Target<number>;
  /** Cancels the work. Default: none. */
  readonly signal?: AbortSignal;
}

export const HELD_OUT_RULES: Rules<HeldOutOptions> = { sampleWeight: perRow, signal: abortSignal };

export interface HeldOut<Kind extends AnyTarget> {
  readonly values: Matrix;
  readonly target: Kind;
  readonly weights: Float64Array;
  /** Returns a new model of this class around the one that predicted. */
  wrap<Wrapper extends AnyModel>(
    Class: new (options: CommonOptions) => Wrapper,
    learned: Learned,
  ): Wrapper;
}

export async function predictHeldOut<Kind extends AnyTarget>(
  caller: string,
  tasks: readonly Task[],
  given: AnyModel,
  x: Input,
  y: unknown,
  { sampleWeight, signal }: HeldOutOptions,
): Promise<HeldOut<Kind>> {
  if (!isOwnEstimator(given) || !tasks.includes(given.task)) {
    const received = isOwnEstimator(given) ? `a ${given.algorithm.name}` : show(given);
    throw new EnsembleError(
      'INVALID_MODEL',
      `${caller} takes a fitted ${tasks.join(' or ')} model of this library; received ${received}.`,
    );
  }
  const { name } = given.algorithm;
  // Each step would discard what a later one had learned.
  const step = ['calibrate', 'tuneThreshold', 'conformalize'].indexOf(caller);
  if ((name === 'ThresholdClassifier' && step < 1) || (name === 'ConformalClassifier' && step < 2))
    throw new EnsembleError(
      'INVALID_MODEL',
      `${caller} cannot take a ${name}. Calibrate first, then choose the threshold, and then the coverage.`,
    );
  // A copy stays as it is if the given model is fitted again.
  const { fitted } = given;
  const model = given.clone().withFitted(fitted);
  const values = await model.predictMatrix(x, { signal });
  const all = { count: values.shape[0] };
  if (all.count === 0) throw invalidData('x has no rows.');
  const truth = await openValues(y, 'y', all.count);
  const { encoder, outputs, metadata, info } = fitted;
  const target = outputs.classes
    ? alignTarget(readClasses(truth, all), all, outputs)
    : readNumbers(truth, all);
  const { engine, threads } = model.options;
  return {
    values,
    target: target as Kind,
    weights: sampleWeight
      ? readWeights(await openValues(sampleWeight, 'sampleWeight', all.count))
      : new Float64Array(all.count).fill(1),
    wrap(Class, learned) {
      const wrapper = new Class({ engine, threads });
      wrapper.withFitted({
        encoder,
        outputs,
        metadata,
        info,
        predictor: new WrapperPredictor(Member.of(model), learned),
      });
      return wrapper;
    },
  };
}

/** Returns each class's weight, and throws unless at least two classes have any. */
export function classTotals(
  caller: string,
  labels: Int32Array,
  weights: Float64Array,
  width: number,
): number[] {
  const totals = new Array<number>(width).fill(0);
  for (const [row, label] of labels.entries()) totals[label] += weights[row];
  if (totals.filter((total) => total > 0).length > 1) return totals;
  throw invalidData(`${caller} needs rows of at least two classes.`);
}
