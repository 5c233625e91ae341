import { EnsembleError, show } from '../core/errors.js';
import { MAX_MEMBERS } from '../core/limits.js';
import { checkOptions, integer, isFiniteNumber, isRecord } from '../core/options.js';
import { type Random, randomStream } from '../core/random.js';
import type { Input, Label, Target } from '../data/types.js';
import type { Estimator } from '../ensemble/estimator.js';
import {
  CROSS_VALIDATE_RULES,
  type CrossValidateOptions,
  type CrossValidation,
  prepareExperiment,
} from './cross-validate.js';

export interface Range {
  readonly min: number;
  readonly max: number;
  /** Whether to draw evenly in the logarithm. */
  readonly log?: boolean;
  readonly integer?: boolean;
}

/** In a space that is held in a variable, `'sqrt'` has widened to `string`. */
type Choice<Value> = Value extends string ? Value | (string & {}) : Value;

/** For each option, a list of choices or a range. */
export type SearchSpace<Options> = {
  readonly [Name in keyof Options]?: readonly Choice<Options[Name]>[] | Range;
};

export interface RandomSearchOptions extends CrossValidateOptions {
  /** Distinct settings to try, or as many as the space has. Default 10. */
  readonly nIter?: number;
}

export interface SearchResult<Model, Options> {
  readonly bestOptions: Partial<Options>;
  readonly bestScore: number;
  /** Refitted on all rows. */
  readonly bestEstimator: Model;
  readonly trials: (CrossValidation & { readonly options: Partial<Options> })[];
}

interface Tunable<Options> extends Estimator {
  readonly options: Options;
  clone(overrides?: Partial<Options>): Estimator;
}

/** After this many repeats in a row, a space is taken to be used up. */
const MAX_REPEATS = 1000;

function isRange(value: unknown): value is Range {
  if (
    !isRecord(value) ||
    !Object.keys(value).every((key) => ['min', 'max', 'log', 'integer'].includes(key))
  )
    return false;
  const { min, max, log, integer: whole } = value;
  if (!isFiniteNumber(min) || !isFiniteNumber(max) || (log && min <= 0)) return false;
  return whole ? Math.ceil(min) <= Math.floor(max) : min <= max;
}

/** A choice's index, or a range's value. */
function draw(name: string, dimension: unknown, random: Random): number {
  if (Array.isArray(dimension) && dimension.length > 0)
    return Math.floor(random() * dimension.length);
  if (!isRange(dimension)) {
    throw new EnsembleError(
      'INVALID_OPTION',
      `In the search space, ${name} must be a list of choices, or { min, max, log?, integer? } with min ≤ max (and above 0 for log); received ${show(dimension)}.`,
    );
  }
  const { min, max, log, integer: whole } = dimension;
  const [low, high] = whole ? [Math.ceil(min), Math.floor(max) + 1] : [min, max];
  const value = log ? low * (high / low) ** random() : low + (high - low) * random();
  return whole ? Math.floor(value) : value;
}

function drawSettings(space: object, count: number, random: Random): object[] {
  const dimensions = Object.entries(space).filter(([, dimension]) => dimension !== undefined);
  const settings = new Map<string, object>();
  for (let repeats = 0; settings.size < count && repeats < MAX_REPEATS; ) {
    const draws = dimensions.map(([name, dimension]) => draw(name, dimension, random));
    const entries = dimensions.map(([name, dimension], index) => [
      name,
      Array.isArray(dimension) ? dimension[draws[index]] : draws[index],
    ]);
    repeats = settings.has(draws.join()) ? repeats + 1 : 0;
    settings.set(draws.join(), Object.fromEntries(entries));
  }
  return [...settings.values()];
}

/** Cross-validates random settings on the same folds, and refits the best. */
export async function randomSearch<Model extends Tunable<Model['options']>>(
  estimator: Model,
  space: SearchSpace<Model['options']>,
  x: Input,
  y: Target<Label | bigint>,
  options: RandomSearchOptions = {},
): Promise<SearchResult<Model, Model['options']>> {
  const { nIter = 10, ...shared } = checkOptions(
    'randomSearch',
    { ...CROSS_VALIDATE_RULES, nIter: integer(1, MAX_MEMBERS) },
    options,
  );
  if (!isRecord(space))
    throw new EnsembleError(
      'INVALID_OPTION',
      `The search space must be an object; received ${show(space)}.`,
    );
  const { scorer, evaluate, refit } = await prepareExperiment(estimator, x, y, shared);
  const settings: Partial<Model['options']>[] = drawSettings(
    space,
    nIter,
    randomStream(shared.seed ?? 0, 'search'),
  );
  // Cloned first, so that a bad setting is refused before any time is spent.
  const candidates = settings.map((setting) => estimator.clone(setting));

  const results = await evaluate(candidates);
  const trials = results.map((result, index) => ({ options: settings[index], ...result }));
  const sign = scorer.greaterIsBetter ? 1 : -1;
  const best = trials.reduce((a, b) =>
    sign * b.mean > sign * a.mean || Number.isNaN(a.mean) ? b : a,
  );

  const bestEstimator = await refit(candidates[trials.indexOf(best)]);
  return {
    bestOptions: best.options,
    bestScore: best.mean,
    bestEstimator: bestEstimator as Model,
    trials,
  };
}
