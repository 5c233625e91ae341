// Writes and validates the saved form of a model whose trees add up.
import { sum } from '../core/math.js';
import { nonNegative, positive } from '../core/options.js';
import type { Feature } from '../data/types.js';
import { LINKS, type LinkName } from '../loss/link.js';
import { isCompact } from '../tree/leaf-values.js';
import type { Forest, Tree, Votes } from '../tree/tree.js';
import { readBlock, writeBlocks } from './compact-trees.js';
import type { Outputs } from './model.js';
import { type FeatureTypes, readTree, writeTree } from './read-tree.js';
import {
  invalidModel,
  type Json,
  readArray,
  readChoice,
  readInteger,
  readNumbers,
  readRecord,
  type Saved,
} from './values.js';

/** prediction = link(baseline + the sum of the trees' leaves, or their mean weighted by votes) */
export interface AdditiveModel {
  readonly forest: Forest;
  /** [groups · leafWidth] the raw outputs before any tree is added. */
  readonly baseline: readonly number[];
  readonly link: LinkName;
  /**
   * Scales the raw output before the link, as LightGBM does: multiplies it by `factor` and, if
   * `perRound` is set, divides it by the number of rounds.
   */
  readonly linkScale?: { readonly factor: number; readonly perRound: boolean };
}

/** The factor that multiplies the raw output of the first `rounds` rounds before the link. */
export function linkFactor(
  { forest, linkScale }: AdditiveModel,
  rounds = forest.trees.length / forest.groups,
): number {
  return linkScale ? linkScale.factor / (linkScale.perRound ? rounds : 1) : 1;
}

function readLinkScale(json: unknown, path: string): AdditiveModel['linkScale'] {
  if (json === undefined) return undefined;
  const { factor, perRound } = readRecord(json, path);
  if (!positive.accepts(factor)) throw invalidModel(`${path}.factor`, 'a number above 0', factor);
  return {
    factor: Number(factor),
    perRound: readChoice(perRound, `${path}.perRound`, [false, true]),
  };
}

export function countCategories(features: readonly Feature[]): number[] {
  return features.map(({ categories }) => categories?.length ?? 0);
}

export function writeVotes({ hard, weights }: Votes): Json {
  return { hard, weights: [...weights] };
}

export function readVotes(json: unknown, path: string, voters: number): Votes {
  const saved = readRecord(json, path);
  const weights = readNumbers(
    saved.weights,
    `${path}.weights`,
    voters,
    'a number of at least 0',
    nonNegative.accepts,
  );
  if (!positive.accepts(sum(weights)))
    throw invalidModel(`${path}.weights`, 'of a sum above 0', saved.weights);
  return { hard: readChoice(saved.hard, `${path}.hard`, [false, true]), weights };
}

export function writeAdditiveModel({ forest, baseline, link, linkScale }: AdditiveModel): Saved {
  const { groups, leafWidth, trees, votes } = forest;
  return {
    link,
    ...(linkScale && { linkScale: { ...linkScale } }),
    baseline: [...baseline],
    groups,
    leafWidth,
    ...(votes && { votes: writeVotes(votes) }),
    ...(trees[0] && isCompact(trees[0])
      ? { blocks: writeBlocks(trees, leafWidth) }
      : { trees: trees.map(writeTree) }),
  };
}

function readLeafWidth(saved: Record<string, unknown>, path: string): number {
  return readInteger(saved.leafWidth, `${path}.leafWidth`, 1, Number.MAX_SAFE_INTEGER);
}

/** Yields the trees of a saved additive model, which has them one by one or in compact blocks. */
export function* readTrees(
  saved: Record<string, unknown>,
  path: string,
  features: FeatureTypes,
): Generator<Tree> {
  const width = readLeafWidth(saved, path);
  const key = saved.blocks ? 'blocks' : 'trees';
  for (const [index, json] of readArray(saved[key], `${path}.${key}`).entries()) {
    const at = `${path}.${key}[${index}]`;
    if (saved.blocks) yield* readBlock(json, at, width, features);
    else yield readTree(json, at, width, features);
  }
}

/** By saved additive model, the trees that `readTreesAhead` has validated. */
export const treesReadAhead = new WeakMap<object, Tree[]>();

/** The links that give each class's probability. The last two also serve regressors of several outputs. */
const CLASS_LINKS: readonly LinkName[] = ['logistic', 'hinge', 'softmax', 'sigmoid'];

/** Throws if a classifier's link gives no probabilities, or another model's gives only those. */
export function checkLinkSuits(
  link: LinkName,
  { classes, width }: Outputs,
  holdsShares: boolean,
): void {
  const suits = classes
    ? CLASS_LINKS.includes(link) || (link === 'identity' && holdsShares)
    : !CLASS_LINKS.slice(0, width > 1 ? 2 : 3).includes(link);
  if (!suits)
    throw invalidModel(
      'model.link',
      `one for ${classes ? 'classes' : 'numbers'}, as its task is`,
      link,
    );
}

export function readLink(json: unknown, path: string, rawWidth: number): LinkName {
  const names = (Object.keys(LINKS) as LinkName[]).filter(
    (name) => (LINKS[name].rawWidth ?? rawWidth) === rawWidth,
  );
  return readChoice(json, path, names);
}

export function readAdditiveModel(
  json: unknown,
  path: string,
  features: readonly Feature[],
): AdditiveModel {
  const saved = readRecord(json, path);
  const groups = readInteger(saved.groups, `${path}.groups`, 1, Number.MAX_SAFE_INTEGER);
  const trees = treesReadAhead.get(saved) ?? [...readTrees(saved, path, features)];
  if (trees.length === 0 || trees.length % groups !== 0) {
    throw invalidModel(`${path}.trees`, `whole rounds of ${groups}`, trees);
  }
  const leafWidth = readLeafWidth(saved, path);
  return {
    link: readLink(saved.link, `${path}.link`, groups * leafWidth),
    linkScale: readLinkScale(saved.linkScale, `${path}.linkScale`),
    baseline: readNumbers(saved.baseline, `${path}.baseline`, groups * leafWidth),
    forest: {
      trees,
      groups,
      leafWidth,
      categoryCounts: countCategories(features),
      votes:
        saved.votes === undefined
          ? undefined
          : readVotes(saved.votes, `${path}.votes`, trees.length),
    },
  };
}
