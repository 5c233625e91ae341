import { EnsembleError } from '../../core/errors.js';
import { checkLimit, MAX_ROWS } from '../../core/limits.js';
import { clamp } from '../../core/math.js';
import { between, either, integer, isRecord, oneOf, type Rules, rule } from '../../core/options.js';
import type { CartSettings } from '../../tree/cart.js';
import {
  type ClassifierOptions,
  COMMON_DEFAULTS,
  COMMON_RULES,
  type CommonOptions,
} from '../options.js';

/** A fraction in (0, 1], or a number of items. */
export type Amount = number | { readonly count: number };
export type FeatureAmount = Amount | 'sqrt' | 'log2' | 'all';

export const COUNT = rule(
  '{ count }',
  (value) => isRecord(value) && Object.keys(value).length === 1 && integer(1).accepts(value.count),
);
export const FRACTION = either(between(0, 1), oneOf(1));
export const AMOUNT = either(FRACTION, COUNT);
export const FEATURE_AMOUNT = either(AMOUNT, oneOf('sqrt', 'log2', 'all'));

/**
 * Returns how many of `total` items the option `name` asks for, which is at least 1. A count may
 * exceed `total` only if items are drawn with replacement (`repeats`).
 */
export function resolveAmount(
  name: string,
  amount: FeatureAmount,
  total: number,
  repeats = false,
): number {
  if (typeof amount === 'object') {
    if (repeats) checkLimit(`Option ${name} asks for`, amount.count, 'rows', MAX_ROWS);
    if (repeats || amount.count <= total) return amount.count;
    throw new EnsembleError(
      'INVALID_OPTION',
      `Option ${name} asks for ${amount.count}, but there are only ${total}.`,
    );
  }
  const named = { sqrt: Math.sqrt(total), log2: Math.log2(total), all: total };
  // The nudge keeps 0.29 · 100 from rounding down to 28.
  return clamp(
    Math.floor((typeof amount === 'number' ? amount * total : named[amount]) + 1e-9),
    1,
    total,
  );
}

/** The options of `DecisionTreeRegressor`, which the classifier and forests share. */
export interface DecisionTreeOptions extends CommonOptions {
  /** The most splits on a path from the root to a leaf. Default: no limit. */
  readonly maxDepth?: number;
  /** The most leaves in a tree, which then splits its best leaf first. Default: no limit. */
  readonly maxLeaves?: number;
  /** The fewest distinct rows in a leaf. Default 1. */
  readonly minSamplesLeaf?: number;
  /** Features drawn at each split. Default `'all'`, but `'sqrt'` in a forest classifier. */
  readonly maxFeatures?: FeatureAmount;
}

/** The options of `DecisionTreeClassifier`. */
export interface DecisionTreeClassifierOptions extends DecisionTreeOptions, ClassifierOptions {}

export const TREE_DEFAULTS = { ...COMMON_DEFAULTS, minSamplesLeaf: 1, maxFeatures: 'all' } as const;

export const TREE_RULES: Rules<DecisionTreeOptions> = {
  ...COMMON_RULES,
  maxDepth: either(integer(1), oneOf(Infinity)),
  maxLeaves: either(integer(2), oneOf(Infinity)),
  minSamplesLeaf: integer(1),
  maxFeatures: FEATURE_AMOUNT,
};

/** Resolves a tree's options for the grower. `features` is the number that each tree may use. */
export function cartSettings(
  options: DecisionTreeOptions,
  features: number,
  kind: CartSettings['kind'] = 'single',
): CartSettings {
  const {
    maxDepth = Infinity,
    maxLeaves = Infinity,
    minSamplesLeaf = 1,
    maxFeatures = 'all',
  } = options;
  return {
    maxDepth,
    maxLeaves,
    minSamplesLeaf,
    featuresPerNode: resolveAmount('maxFeatures', maxFeatures, features),
    kind,
  };
}
