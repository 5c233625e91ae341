// Reads LightGBM's text files: a header, then a block of `key=value` lines for each tree.
import { EnsembleError, show } from '../../core/errors.js';
import { NEAR_ZERO } from '../../data/encoder.js';
import type { Feature } from '../../data/types.js';
import { readLabels } from '../../format/model.js';
import { invalidModel, readArray, readInteger, readNumbers } from '../../format/values.js';
import { type ImportedModel, type Importer, type ImportOptions, importer } from '../imported.js';
import { float64Below } from '../thresholds.js';
import type { ForeignNode, ForeignSplit } from '../tree-builder.js';
import { assemble, MAX_OUTPUTS } from './assemble.js';
import {
  type ModelFile,
  named,
  type Objective,
  parseJson,
  readCount,
  textOf,
  unsupported,
  withIds,
} from './file.js';
import { LISTS_KEY, withPandasCategories } from './pandas-categories.js';

const OBJECTIVES = new Map<string, Objective>([
  ...named('regression regression_l1 huber fair quantile mape custom', {
    task: 'regression',
    link: 'identity',
  }),
  ...named('poisson gamma tweedie', { task: 'regression', link: 'exponential' }),
  ['cross_entropy', { task: 'regression', link: 'sigmoid' }],
  ['cross_entropy_lambda', { task: 'regression', link: 'softplus' }],
  ['binary', { task: 'classification', link: 'logistic' }],
  ['multiclass', { task: 'classification', link: 'softmax' }],
  ['multiclassova', { task: 'classification', link: 'sigmoid' }],
  ...named('lambdarank rank_xendcg', { task: 'ranking', link: 'identity' }),
]);

// In a `decision_type`, bits 0 and 1 are these flags, and bits 2 and 3 index `MISSING`.
const CATEGORICAL = 1;
const DEFAULT_LEFT = 2;
const MISSING = ['nothing', 'zero', 'nan'] as const;

type Block = Map<string, string>;
/** Maps a feature's index to whether its numeric splits treat zero as missing. */
type ZeroModes = Map<number, boolean>;

function splitBlocks(file: ModelFile): { header: Block; trees: Block[]; footer: string[] } {
  const lines = textOf(file)
    .split(/[\r\n]+/)
    .map((line) => line.trim());
  if (lines[0] !== 'tree') {
    throw unsupported(
      `A file that starts with ${show(lines[0])}, where LightGBM's have "tree",`,
      "Save it with save_model('model.txt'), and pass the file's contents.",
    );
  }
  const end = lines.indexOf('end of trees');
  const last = lines.includes('parameters:') ? 'end of parameters' : 'end of trees';
  if (end < 0 || !lines.includes(last)) {
    const message = `The LightGBM model has no line "${end < 0 ? 'end of trees' : last}", and may have been cut short.`;
    throw new EnsembleError('INVALID_MODEL', message);
  }
  const blocks: Block[] = [new Map()];
  for (const line of lines.slice(1, end)) {
    const [key] = line.split('=', 1);
    if (key === 'Tree') blocks.push(new Map());
    else blocks[blocks.length - 1].set(key, line.slice(key.length + 1));
  }
  const [header, ...trees] = blocks;
  const listed = header.get('tree_sizes')?.split(' ').length ?? trees.length;
  if (listed !== trees.length) throw invalidModel('the trees', `${listed} in number`, trees.length);
  return { header, trees, footer: lines.slice(end) };
}

function readWords(block: Block, key: string, path: string, length?: number): string[] {
  return readArray(block.get(key)?.split(' '), path, length) as string[];
}

/** Parses a number. Any other word is returned unchanged, so that the error can quote it. */
function toNumber(word: string): number | string {
  const value = Number(word.replace('inf', 'Infinity'));
  return word === '' || Number.isNaN(value) ? word : value;
}

/** The positions of the set bits in a bitset of 32-bit words. */
function readCodes(words: readonly number[]): number[] {
  const codes: number[] = [];
  for (const [at, word] of words.entries())
    for (let bit = 0; bit < 32; bit++) if ((word >>> bit) & 1) codes.push(32 * at + bit);
  return codes;
}

/** LightGBM reads |x| <= `NEAR_ZERO` as 0, so a threshold must send that whole range one way. */
function adjustNearZero(threshold: number): number {
  if (Math.abs(threshold) > NEAR_ZERO) return threshold;
  return threshold < 0 ? float64Below(-NEAR_ZERO) : NEAR_ZERO;
}

function readNodes(block: Block, path: string, zeroModes: ZeroModes): ForeignNode[] {
  if ((block.get('is_linear') ?? '0') !== '0')
    throw unsupported("LightGBM's linear leaves", 'Train with linear_tree=False.');
  const numbers = (key: string, length?: number): number[] => {
    const at = `${key} of ${path}`;
    return readNumbers(readWords(block, key, at).map(toNumber), at, length, 'a number', () => true);
  };
  const leafCount = readCount(block.get('num_leaves'), `num_leaves of ${path}`, 1);
  const values = numbers('leaf_value', leafCount);
  // Older versions write no `leaf_count` for a tree of one leaf.
  const counts = leafCount > 1 || block.get('leaf_count') ? numbers('leaf_count', leafCount) : [0];
  const leaves = values.map((value, i) => ({
    value: [value],
    count: counts[i],
    weight: counts[i],
  }));
  const splitCount = leafCount - 1;
  if (splitCount === 0) return leaves;

  const [features, gains, thresholds, types, left, right, rows] = [
    'split_feature',
    'split_gain',
    'threshold',
    'decision_type',
    'left_child',
    'right_child',
    'internal_count',
  ].map((key) => numbers(key, splitCount));
  const setCount = readCount(block.get('num_cat'), `num_cat of ${path}`, 0, splitCount);
  const bounds = setCount > 0 ? numbers('cat_boundaries', setCount + 1) : [];
  const words = setCount > 0 ? numbers('cat_threshold', bounds[setCount]) : [];
  const sets = bounds.slice(1).map((end, i) => {
    const start = readInteger(bounds[i], `cat_boundaries of ${path}`, 0, end);
    return readCodes(words.slice(start, end));
  });

  const testOf = (node: number): Pick<ForeignSplit, 'missingLeft' | 'threshold' | 'codes'> => {
    const type = readInteger(types[node], `decision_type of ${path}`, 0, 4 * MISSING.length - 1);
    if (type & CATEGORICAL) {
      const set = readInteger(thresholds[node], `a set's index in ${path}`, 0, setCount - 1);
      return { codes: sets[set], missingLeft: false };
    }
    const missing = MISSING[type >> 2];
    const feature = features[node];
    if (zeroModes.get(feature) === (missing !== 'zero'))
      throw unsupported(`A model with zero_as_missing in only some splits of feature ${feature}`);
    zeroModes.set(feature, missing === 'zero');
    const threshold = adjustNearZero(thresholds[node]);
    // If the feature had no missing values in training, LightGBM reads NaN as 0.
    const missingLeft = missing === 'nothing' ? threshold >= 0 : Boolean(type & DEFAULT_LEFT);
    return { threshold, missingLeft };
  };
  // The file writes leaf i as the child -1 - i. The list returned puts the leaves after the splits.
  const nodeIndex = (child: number): number => (child < 0 ? splitCount - 1 - child : child);
  const splits = features.map((feature, node) => ({
    feature,
    left: nodeIndex(left[node]),
    right: nodeIndex(right[node]),
    gain: gains[node],
    count: rows[node],
    weight: rows[node],
    ...testOf(node),
  }));
  return [...splits, ...leaves];
}

function lineAfter(footer: readonly string[], start: string): string | undefined {
  return footer.find((line) => line.startsWith(start))?.slice(start.length);
}

function readFeatures(
  header: Block,
  footer: readonly string[],
  zeroModes: ZeroModes,
  options: ImportOptions,
): Partial<Feature>[] {
  const count = readCount(header.get('max_feature_idx'), 'max_feature_idx', 0) + 1;
  const names = readWords(header, 'feature_names', 'feature_names', count);
  // Each entry is a numeric feature's [min:max], a categorical feature's codes, or "none" if
  // unused.
  const infos = readWords(header, 'feature_infos', 'feature_infos', count);
  const declared = new Set(lineAfter(footer, '[categorical_feature: ')?.slice(0, -1).split(','));
  const features = names.map((name, index): Partial<Feature> => {
    const isCategory = infos[index] === 'none' ? declared.has(`${index}`) : infos[index][0] !== '[';
    if (isCategory) return { name, type: 'category' };
    return { name, zeroIsMissing: zeroModes.get(index) || undefined };
  });

  const line = lineAfter(footer, `${LISTS_KEY}:`) ?? 'null';
  const lists = readArray(
    parseJson(line, LISTS_KEY, 'It may be cut short.', true) ?? [],
    LISTS_KEY,
  ).map((list, i) =>
    readLabels(withIds(readArray(list, `${LISTS_KEY}[${i}]`)), `${LISTS_KEY}[${i}]`),
  );
  return withPandasCategories(features, infos, lists, options);
}

/** Reads a line such as "objective=binary sigmoid:1". A custom objective writes no such line. */
function readObjective(header: Block): Pick<ImportedModel, 'task' | 'link' | 'linkScale'> {
  const [name, ...settings] = (header.get('objective') ?? 'custom').split(' ');
  const objective = OBJECTIVES.get(name);
  if (!objective) throw unsupported(`LightGBM's objective ${show(name)}`);
  const unknown = settings.find((setting) => !/^(sqrt$|sigmoid:|num_class:)/.test(setting));
  if (unknown) throw unsupported(`The setting ${show(unknown)} of LightGBM's objective`);
  const [factor] = readNumbers([toNumber(lineAfter(settings, 'sigmoid:') ?? '1')], 'sigmoid', 1);
  const perRound = header.has('average_output');
  const squares = objective.link === 'identity' && settings.includes('sqrt');
  return {
    task: objective.task,
    link: squares ? 'signedSquare' : objective.link,
    linkScale: factor !== 1 || perRound ? { factor, perRound } : undefined,
  };
}

function read(file: ModelFile, options: ImportOptions): ImportedModel {
  const { header, trees: blocks, footer } = splitBlocks(file);
  const version = header.get('version') ?? '';
  if (!/^v[2-4]$/.test(version)) throw unsupported(`LightGBM's format ${show(version)}`);
  const objective = readObjective(header);
  const key = 'num_tree_per_iteration';
  const groups = readCount(header.get(key), key, 1, MAX_OUTPUTS);
  const zeroModes: ZeroModes = new Map();
  const trees = blocks.map((block, index) => readNodes(block, `tree ${index}`, zeroModes));
  const features = readFeatures(header, footer, zeroModes, options);
  return {
    ...assemble({ trees, leafWidth: 1, featureCount: features.length, features }, options),
    ...objective,
    groups,
    // LightGBM adds its initial score to the leaves of the first round's trees.
    baseline: new Array<number>(groups).fill(0),
  };
}

/**
 * Converts a LightGBM model to a fitted gradient boosting estimator.
 *
 * @param file The text or bytes of a file from `save_model`.
 * @param options The expected task, and names for the classes, features and categories.
 * @example
 * ```js
 * import { readFile } from 'node:fs/promises';
 * // In Python: booster.save_model('lightgbm.txt')
 * const imported = importLightGBM(await readFile('lightgbm.txt'), { task: 'classification' });
 * await imported.predict([[-2, null, 0.5, 0, 1], [2, 1.25, 1.25, null, 2]]); // [1, 0]
 * ```
 */
export const importLightGBM: Importer<ModelFile> = /* @__PURE__ */ importer('importLightGBM', read);
