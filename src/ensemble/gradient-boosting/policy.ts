// Turns a booster's options into the growth policy and the random draws that an engine follows.
import { EnsembleError, show } from '../../core/errors.js';
import { clamp } from '../../core/math.js';
import { drawSeed, randomStream, sampleWithoutReplacement } from '../../core/random.js';
import type { Dataset } from '../../data/dataset.js';
import { type CodedFeature, sourcesOf } from '../../data/derived.js';
import { findColumns } from '../../data/schema.js';
import { type AnyTarget, isClassTarget } from '../../data/targets.js';
import { typicalWeight } from '../../data/weights.js';
import type { Objective } from '../../loss/loss.js';
import type { GrowthPolicy, RoundDraw } from '../../tree/contract.js';
import { resolveAmount } from '../trees/options.js';
import type { BoostOptions, GradientBoostingOptions } from './options.js';

/** Pulls rare categories to the middle of the order, so that they are not split off by chance. */
const CATEGORY_SMOOTHING = 10;
/** The features that a split considers by default under `derive`, chosen by cross-validation. */
const DERIVED_DRAW = { share: 0.2, least: 5 };

/** Returns [features] of −1, 0 or 1, or undefined if no feature is constrained. */
function readMonotone(
  given: GradientBoostingOptions['monotoneConstraints'],
  { encoder, target }: Dataset<AnyTarget>,
): Int8Array | undefined {
  const { given: features, features: all } = encoder;
  const refuse = (fault: string): never => {
    throw new EnsembleError('INVALID_OPTION', `Option monotoneConstraints ${fault}.`);
  };
  if (Array.isArray(given) && given.length !== features.length)
    refuse(`must have an entry for each of ${features.length} features; received ${given.length}`);
  const names = features.map(({ name }) => name);
  const directions = new Int8Array(all.length);
  for (const [key, direction] of Object.entries(given ?? {})) {
    const [feature] = findColumns('monotoneConstraints', names, [
      Array.isArray(given) ? Number(key) : key,
    ]);
    if (direction !== 0 && features[feature].type === 'category')
      refuse(`constrains ${show(names[feature])}, whose categories have no order`);
    directions[feature] = direction;
  }
  if (directions.every((direction) => direction === 0)) return undefined;
  const free = all.find(({ derived }) => derived?.from.some((source) => directions[source]));
  if (free)
    refuse(`cannot hold for ${show(free.name)}. Give the date as a number, or leave out derive`);
  if (isClassTarget(target) && target.classes.length > 2)
    refuse(`needs two classes, since not all of ${target.classes.length} can rise together`);
  return directions;
}

/** Returns [groups, features]: the listed groups, and then the unlisted features as one more group. */
function readInteractions(
  lists: GradientBoostingOptions['interactionConstraints'],
  features: readonly CodedFeature[],
): Uint8Array | undefined {
  if (!lists?.length) return undefined;
  const names = features.map(({ name }) => name);
  const givenNames = names.filter((_, index) => !features[index].derived);
  const groups = new Uint8Array((lists.length + 1) * names.length);
  const unlisted = groups.subarray(lists.length * names.length).fill(1);
  for (const [group, list] of lists.entries()) {
    for (const feature of findColumns('interactionConstraints', givenNames, list)) {
      groups[group * names.length + feature] = 1;
      unlisted[feature] = 0;
    }
  }
  // A derived feature is in the groups that have all of its sources.
  for (const [feature, { derived }] of features.entries()) {
    for (let start = 0; derived && start < groups.length; start += names.length)
      groups[start + feature] = Number(
        sourcesOf(features, feature).every((source) => groups[start + source]),
      );
  }
  return groups;
}

function featuresPerTree({ maxFeaturesPerEstimator = 'all' }: BoostOptions, total: number): number {
  return resolveAmount('maxFeaturesPerEstimator', maxFeaturesPerEstimator, total);
}

/** Derived features nearly repeat their sources, and a tree that always takes the best of them overfits. */
function featuresPerNode({ maxFeatures, derive }: BoostOptions, total: number): number {
  if (maxFeatures !== undefined || derive !== 'auto')
    return resolveAmount('maxFeatures', maxFeatures ?? 'all', total);
  return clamp(Math.ceil(DERIVED_DRAW.share * total), Math.min(DERIVED_DRAW.least, total), total);
}

/** Penalties and gains are converted from the units of y to those of the objective. */
export function boostingPolicy(
  options: BoostOptions,
  data: Dataset<AnyTarget>,
  { loss, scales, gradientUnits = scales.map(() => 1) }: Objective,
): GrowthPolicy {
  const { learningRate, maxLeaves, maxDepth = Infinity } = options;
  const { features } = data.encoder;
  return {
    rules: {
      l1: options.l1 / gradientUnits[0],
      l2: options.l2,
      minSamplesLeaf: options.minSamplesLeaf ?? clamp(Math.floor(data.rows / 20), 1, 20),
      minHessian: loss.minHessian * typicalWeight(data.weights),
      categorySmoothing: CATEGORY_SMOOTHING,
    },
    maxLeaves,
    maxDepth,
    minGain: Float64Array.from(gradientUnits, (unit) => options.minGain / unit / unit),
    featuresPerNode: featuresPerNode(options, featuresPerTree(options, features.length)),
    retryFeatures: false,
    randomTies: false,
    monotone: readMonotone(options.monotoneConstraints, data),
    interactionGroups: readInteractions(options.interactionConstraints, features),
    learningRate,
    maxStep: Math.min(loss.maxStep ?? Infinity, (loss.maxUpdate ?? Infinity) / learningRate),
  };
}

/**
 * Yields the samples of rows (Friedman, 2002) and features for the rounds after `done`. A draw depends
 * only on the seed and the round's number, so that a resumed fit draws as an unbroken one would.
 */
export function* drawRounds(
  options: BoostOptions,
  features: number,
  trees: number,
  done: number,
): Iterable<RoundDraw> {
  const { seed, nEstimators, subsample = 1 } = options;
  const count = featuresPerTree(options, features);
  for (let round = done + 1; round <= nEstimators; round++) {
    const random = randomStream(seed, `round ${round}`);
    const limit = Math.floor(subsample * (2 ** 32 - 1));
    yield {
      sample: subsample < 1 ? { seed: drawSeed(random), limit } : undefined,
      trees: Array.from({ length: trees }, () => ({
        seed: drawSeed(random),
        features: sampleWithoutReplacement(features, count, random),
      })),
    };
  }
}
