import { indices } from '../../core/math.js';
import {
  drawSeed,
  hashStream,
  type Random,
  randomStream,
  sampleWithoutReplacement,
} from '../../core/random.js';
import { findColumns } from '../../data/schema.js';
import type { Feature } from '../../data/types.js';
import type { GrowthPolicy } from '../../tree/grower.js';
import type { GrowingNode } from '../../tree/growing-node.js';
import { countOf, type FeatureAmount } from '../trees/options.js';
import type { GradientBoostingOptions, Resolved } from './options.js';

function draw(
  name: string,
  amount: FeatureAmount,
  from: readonly number[],
  random: Random,
  of = from.length,
): number[] {
  const count = Math.min(countOf(name, amount, of), from.length);
  return Array.from(sampleWithoutReplacement(from.length, count, random), (index) => from[index]);
}

/** The listed groups of features, then the rest as one more. */
function interactionGroups(
  lists: readonly (readonly (string | number)[])[],
  features: readonly Feature[],
): Set<number>[] {
  const names = features.map(({ name }) => name);
  const groups = lists.map((list) => findColumns('interactionConstraints', names, list));
  return [
    ...groups,
    new Set(indices(names.length).filter((feature) => !groups.some((group) => group.has(feature)))),
  ];
}

function groupsOpenTo(node: GrowingNode, groups: readonly Set<number>[]): readonly Set<number>[] {
  let open = groups;
  for (let above = node.parent; above?.split; above = above.parent) {
    const { feature } = above.split;
    open = open.filter((group) => group.has(feature));
  }
  return open;
}

/** Which rows and features each round may use. Draws depend on its number, so a fit can resume. */
export function createSampler(
  options: Resolved<GradientBoostingOptions>,
  features: readonly Feature[],
  trees: number,
): (round: number) => Pick<GrowthPolicy, 'sample' | 'features'> {
  const {
    seed,
    subsample = 1,
    maxFeatures = 'all',
    maxFeaturesPerEstimator = 'all',
    interactionConstraints,
  } = options;
  const groups = interactionGroups(interactionConstraints ?? [], features);
  const all = [...indices(features.length)];
  const usesAll = maxFeatures === 'all' && maxFeaturesPerEstimator === 'all' && groups.length === 1;
  return (round) => {
    const random = randomStream(seed, `round ${round}`);
    const sample =
      subsample < 1
        ? { seed: drawSeed(random), limit: Math.floor(subsample * (2 ** 32 - 1)) }
        : undefined;
    if (usesAll) return { sample };
    const byTree = Array.from({ length: trees }, () => ({
      seed: drawSeed(random),
      own: draw('maxFeaturesPerEstimator', maxFeaturesPerEstimator, all, random),
    }));
    return {
      sample,
      features(node) {
        const { seed, own } = byTree[node.tree];
        const open = groupsOpenTo(node, groups);
        const allowed = own.filter((feature) => open.some((group) => group.has(feature)));
        const mask = new Uint8Array(features.length);
        for (const feature of draw(
          'maxFeatures',
          maxFeatures,
          allowed,
          hashStream(seed ^ node.path),
          own.length,
        ))
          mask[feature] = 1;
        return mask;
      },
    };
  };
}
