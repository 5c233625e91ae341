// Writes and validates the saved form of a model whose trees add up.
import { sum } from '../core/math.js';
import { nonNegative, positive } from '../core/options.js';
import type { Feature } from '../data/types.js';
import { LINKS, type LinkName } from '../loss/link.js';
import { type Forest, LEAF, NO_SET, setWords, type Tree, type Votes } from '../tree/tree.js';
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
    trees: trees.map((tree) => ({ ...tree })),
  };
}

function within(value: number, min: number, end: number): boolean {
  return Number.isInteger(value) && value >= min && value < end;
}

/** Reads a tree and validates every index in it, since the kernels do no bounds checks. */
function readTree(
  json: unknown,
  path: string,
  leafWidth: number,
  features: readonly Feature[],
): Tree {
  const saved = readRecord(json, path);
  const size = readArray(saved.feature, `${path}.feature`).length;
  if (size === 0) throw invalidModel(`${path}.feature`, 'an array with a root', saved.feature);
  const perNode = (
    name: keyof Tree,
    expected?: string,
    accepts?: (value: number, node: number) => boolean,
  ): number[] => readNumbers(saved[name], `${path}.${name}`, size, expected, accepts);

  const feature = perNode('feature', `-1 or a feature below ${features.length}`, (value) =>
    within(value, LEAF, features.length),
  );
  const hasParent = new Uint8Array(size);
  const left = perNode(
    'left',
    '0 at a leaf, or else the first of two later nodes with no other parent (no cycle)',
    (child, node) => {
      if (feature[node] === LEAF) return child === 0;
      if (!within(child, node + 1, size - 1) || hasParent[child] || hasParent[child + 1])
        return false;
      hasParent.fill(1, child, child + 2);
      return true;
    },
  );
  const sets = readNumbers(saved.sets, `${path}.sets`, undefined, 'a 32-bit word', (word) =>
    within(word, 0, 2 ** 32),
  );
  const setStart = perNode(
    'setStart',
    'the start of a whole set in a category split, or else -1',
    (start, node) => {
      if (feature[node] === LEAF || features[feature[node]].type !== 'category')
        return start === NO_SET;
      return (
        within(start, 0, sets.length) &&
        sets[start] > 0 &&
        start + setWords(sets[start]) <= sets.length
      );
    },
  );
  const isNumber = (value: number): boolean => !Number.isNaN(value);
  return {
    feature: Int32Array.from(feature),
    left: Int32Array.from(left),
    threshold: Float64Array.from(perNode('threshold', 'a number', isNumber)),
    missingLeft: Uint8Array.from(perNode('missingLeft', '0 or 1', (flag) => within(flag, 0, 2))),
    setStart: Int32Array.from(setStart),
    value: Float64Array.from(readNumbers(saved.value, `${path}.value`, size * leafWidth)),
    count: Float64Array.from(perNode('count')),
    weight: Float64Array.from(perNode('weight')),
    gain: Float64Array.from(perNode('gain', 'a number', isNumber)),
    sets: Uint32Array.from(sets),
  };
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
  const trees = readArray(saved.trees, `${path}.trees`);
  const groups = readInteger(saved.groups, `${path}.groups`, 1, Number.MAX_SAFE_INTEGER);
  if (trees.length === 0 || trees.length % groups !== 0) {
    throw invalidModel(`${path}.trees`, `whole rounds of ${groups}`, trees);
  }
  const leafWidth = readInteger(saved.leafWidth, `${path}.leafWidth`, 1, Number.MAX_SAFE_INTEGER);
  return {
    link: readLink(saved.link, `${path}.link`, groups * leafWidth),
    linkScale: readLinkScale(saved.linkScale, `${path}.linkScale`),
    baseline: readNumbers(saved.baseline, `${path}.baseline`, groups * leafWidth),
    forest: {
      trees: Array.from(trees, (tree, index) =>
        readTree(tree, `${path}.trees[${index}]`, leafWidth, features),
      ),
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
