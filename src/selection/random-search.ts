import { EnsembleError, show } from '../core/errors.js';
import { MAX_MEMBERS } from '../core/limits.js';
import { checkOptions, integer, isFiniteNumber, isRecord } from '../core/options.js';
import { type Random, randomStream } from '../core/random.js';
import type { Input, Label, Target } from '../data/types.js';
import type { Estimator } from '../ensemble/estimator.js';
import { isOwnEstimator } from '../ensemble/registry.js';
import { scorerFor } from '../metrics/scorers.js';
import {
  CROSS_VALIDATE_RULES,
  type CrossValidateOptions,
  type CrossValidation,
  type ScoreProgress,
  startClock,
  summarize,
  withFinished,
} from './cross-validate.js';
import { createCrossValidator, preparationKey } from './cross-validator.js';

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

/** A member's option, such as `estimator.maxDepth` or `estimators.0.learningRate`. */
type MemberPath = `${'estimator' | 'estimators' | 'finalEstimator'}.${string}`;

/** For each option, or each path to a member's option, a list of choices or a range. */
export type SearchSpace<Options> = {
  readonly [Name in keyof Options]?: readonly Choice<Options[Name]>[] | Range;
} & { readonly [path: MemberPath]: readonly unknown[] | Range };

/** A finished trial. */
export interface SearchProgress extends ScoreProgress {
  /** The trial's setting. */
  readonly options: object;
  /** The best mean score so far. */
  readonly best: number;
}

export interface RandomSearchOptions extends CrossValidateOptions<SearchProgress> {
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
  /** Present if `timeLimit` left some settings untried. */
  readonly timedOut?: true;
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

/** Clones an estimator with a setting, whose dotted paths lead to its members' options. */
function withSetting(estimator: Tunable<object>, setting: object): Estimator {
  const entries = Object.entries(setting);
  const own = Object.fromEntries(entries.filter(([name]) => !name.includes('.')));
  for (const [path, value] of entries.filter(([name]) => name.includes('.'))) {
    const [name, ...rest] = path.split('.');
    const held: unknown = own[name] ?? Reflect.get(estimator.options, name);
    const index = Array.isArray(held) ? Number(rest.shift()) : -1;
    const member = Array.isArray(held) ? held[index] : held;
    if (!isOwnEstimator(member) || rest.length === 0) {
      throw new EnsembleError(
        'INVALID_OPTION',
        `In the search space, ${path} leads to no member of this library. Write it as estimator.maxDepth or estimators.0.maxDepth.`,
      );
    }
    const changed = withSetting(member, { [rest.join('.')]: value });
    own[name] = Array.isArray(held)
      ? held.map((each, at) => (at === index ? changed : each))
      : changed;
  }
  return estimator.clone(own);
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
  const {
    nIter = 10,
    timeLimit = Infinity,
    onProgress,
    ...shared
  } = checkOptions(
    'randomSearch',
    { ...CROSS_VALIDATE_RULES, nIter: integer(1, MAX_MEMBERS) },
    options,
  );
  if (!isRecord(space))
    throw new EnsembleError(
      'INVALID_OPTION',
      `The search space must be an object; received ${show(space)}.`,
    );
  const clock = startClock();
  const { task, rows, folds, predictFolds, score, refit } = await createCrossValidator(
    estimator,
    x,
    y,
    shared,
  );
  const settings: Partial<Model['options']>[] = drawSettings(
    space,
    nIter,
    randomStream(shared.seed ?? 0, 'search'),
  );
  // All candidates are cloned first, so that a bad setting is refused before any time is spent.
  const candidates = settings.map((setting) => withSetting(estimator as Tunable<object>, setting));

  // Candidates that code and bin the table alike go together, so that they share that work.
  const keys = candidates.map((candidate) => preparationKey(candidate, rows));
  const order = [...keys.keys()].sort((a, b) =>
    keys[a].localeCompare(keys[b], 'en', { numeric: true }),
  );
  const sign = scorerFor(task, shared.metric).greaterIsBetter ? 1 : -1;
  const results: SearchResult<Model, Model['options']>['trials'] = [];
  const finished = (): typeof results => results.filter(Boolean);
  const bestTrial = (): (typeof results)[number] =>
    finished().reduce((a, b) => (sign * b.mean > sign * a.mean || Number.isNaN(a.mean) ? b : a));
  try {
    for (const [done, index] of order.entries()) {
      // The next trial must leave time for the refit, which costs a little more than one fold.
      if (done > 0 && clock() + (clock() / done) * (1 + 1.25 / folds.length) > timeLimit) break;
      const scores: number[] = [];
      for await (const result of predictFolds(candidates[index]))
        scores.push(score(candidates[index], result));
      results[index] = { options: settings[index], ...summarize(scores) };
      const { mean } = results[index];
      await onProgress?.({
        iteration: done + 1,
        total: order.length,
        options: settings[index],
        score: mean,
        best: bestTrial().mean,
        seconds: clock(),
      });
    }
    const best = bestTrial();
    return {
      bestOptions: best.options,
      bestScore: best.mean,
      bestEstimator: (await refit(candidates[results.indexOf(best)])) as Model,
      trials: finished(),
      ...(finished().length < order.length && { timedOut: true }),
    };
  } catch (error) {
    throw withFinished(error, shared.signal, { trials: finished() });
  }
}
