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
  createCrossValidator,
} from './cross-validate.js';

/** An interval from which a search draws uniformly. */
export interface Range {
  readonly min: number;
  readonly max: number;
  /** Whether to draw uniformly in the logarithm. */
  readonly log?: boolean;
  /** Whether to draw only whole numbers, both ends included. */
  readonly integer?: boolean;
}

/** Accepts any string, since TypeScript widens `'sqrt'` to `string` in a space held in a variable. */
type Choice<Value> = Value extends string ? Value | (string & {}) : Value;

/** For each option, a list of choices or a range. */
export type SearchSpace<Options> = {
  readonly [Name in keyof Options]?: readonly Choice<Options[Name]>[] | Range;
};

export interface RandomSearchOptions extends CrossValidateOptions {
  /** How many distinct settings to try. A smaller space gives fewer. Default 10. */
  readonly nIter?: number;
}

/** The best setting that `randomSearch` found, and every setting that it tried. */
export interface SearchResult<Model, Options> {
  readonly bestOptions: Partial<Options>;
  /** The best setting's mean score over the folds. */
  readonly bestScore: number;
  /** A clone with `bestOptions`, fitted on all the rows. */
  readonly bestEstimator: Model;
  /** Each setting and its scores, in the order drawn. */
  readonly trials: (CrossValidation & { readonly options: Partial<Options> })[];
}

interface Tunable<Options> extends Estimator {
  readonly options: Options;
  clone(overrides?: Partial<Options>): Estimator;
}

/** After this many duplicate draws in a row, the space is taken to have no new setting. */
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

/** Draws an index from a list of choices, or a value from a range. */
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
  // For u uniform in [0, 1), low · (high/low)ᵘ is log-uniform.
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

/**
 * Random search (Bergstra and Bengio, 2012): cross-validates random settings of the options on the
 * same folds, and refits the best.
 *
 * @param estimator The estimator to clone with each setting, which is left unchanged.
 * @param space For each option to tune, a list of choices or a range `{ min, max, log?, integer? }`.
 * @param x The rows.
 * @param y The label or value of each row.
 * @param options The number of settings to try, and the options of `crossValidate`.
 * @example
 * ```js
 * const space = { learningRate: { min: 0.01, max: 0.3, log: true }, maxLeaves: [4, 8, 16] };
 * const booster = new GradientBoostingClassifier({ nEstimators: 20 });
 * const { bestOptions, bestEstimator } = await randomSearch(booster, space, x, y, { nIter: 4 });
 * ```
 */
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
  const { scorer, evaluate, refit } = await createCrossValidator(estimator, x, y, shared);
  const settings: Partial<Model['options']>[] = drawSettings(
    space,
    nIter,
    randomStream(shared.seed ?? 0, 'search'),
  );
  // All candidates are cloned first, so that a bad setting is refused before any time is spent.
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
