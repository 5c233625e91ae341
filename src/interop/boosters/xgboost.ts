// Reads XGBoost's `save_model` files, in JSON or UBJSON.
import { show } from '../../core/errors.js';
import { MAX_FEATURES } from '../../core/limits.js';
import { flag } from '../../core/options.js';
import type { Feature, Label } from '../../data/types.js';
import { readLabels } from '../../format/model.js';
import { invalidModel, readArray, readNumbers, readRecord } from '../../format/values.js';
import {
  type ImportedModel,
  type Importer,
  type ImportOptions,
  importer,
  type XGBoostOptions,
} from '../imported.js';
import { float32Below } from '../thresholds.js';
import type { ForeignNode } from '../tree-builder.js';
import { assemble, MAX_OUTPUTS } from './assemble.js';
import {
  bytesOf,
  type Fields,
  type ModelFile,
  parseJson,
  readCount,
  readRecords,
  readString,
  textOf,
  unsupported,
  withIds,
} from './file.js';
import { isUbjson, parseUbjson } from './ubjson.js';
import { findObjective } from './xgboost-objectives.js';

const HOW_TO_SAVE = "Save it with save_model('model.json'), in XGBoost 1.7 to 3.x.";

function parse(file: ModelFile): Fields {
  const json =
    typeof file !== 'string' && isUbjson(bytesOf(file))
      ? parseUbjson(bytesOf(file))
      : parseJson(
          textOf(file),
          'The XGBoost model',
          `${HOW_TO_SAVE} Pass a .ubj file as bytes.`,
          true,
        );
  if (Array.isArray(json)) throw unsupported("The output of XGBoost's dump_model", HOW_TO_SAVE);
  const top = readRecord(json, 'the top level');
  if (!top.learner) throw unsupported("A file without XGBoost's learner", HOW_TO_SAVE);
  return top;
}

/** The XGBoost version that wrote the file, as 100 · major + minor. */
function readVersion(json: unknown): number {
  const [major, minor] = readNumbers(json, 'version', 3);
  const version = 100 * major + minor;
  if (version >= 107 && version < 400) return version;
  throw unsupported(`A file of XGBoost ${major}.${minor}`, HOW_TO_SAVE);
}

function readIntegers(json: unknown, path: string, length?: number): number[] {
  return readNumbers(json, path, length, 'an integer', Number.isInteger);
}

/** Maps each categorical split's node index to the category codes that go right. */
function readSets(tree: Fields, path: string): Map<number, number[]> {
  const codes = readIntegers(tree.categories, `${path}.categories`);
  const nodes = readIntegers(tree.categories_nodes, `${path}.categories_nodes`);
  const sizes = readIntegers(tree.categories_sizes, `${path}.categories_sizes`, nodes.length);
  const starts = readIntegers(
    tree.categories_segments,
    `${path}.categories_segments`,
    nodes.length,
  );
  for (const [i, start] of starts.entries()) {
    if (start >= 0 && sizes[i] >= 0 && start + sizes[i] <= (starts[i + 1] ?? codes.length))
      continue;
    throw invalidModel(`${path}.categories_sizes[${i}]`, 'a size that fits its segment', sizes[i]);
  }
  return new Map(nodes.map((node, i) => [node, codes.slice(starts[i], starts[i] + sizes[i])]));
}

/** The number of values in a leaf. Before 2.0, XGBoost writes 0 for a scalar leaf. */
function leafWidthOf(tree: Fields, path: string): number {
  const { size_leaf_vector } = readRecord(tree.tree_param, `${path}.tree_param`);
  return readCount(size_leaf_vector, `${path}.tree_param.size_leaf_vector`, 0, MAX_OUTPUTS) || 1;
}

function readNodes(tree: Fields, path: string, width: number, scale: number): ForeignNode[] {
  const left = readIntegers(tree.left_children, `${path}.left_children`);
  const integers = (key: string): number[] =>
    readIntegers(tree[key], `${path}.${key}`, left.length);
  const floats = (key: string, length?: number): number[] =>
    readNumbers(tree[key], `${path}.${key}`, length, 'a number', () => true).map(Math.fround);
  const [right, features, types, missingLeft] = [
    'right_children',
    'split_indices',
    'split_type',
    'default_left',
  ].map(integers);
  const conditions = floats('split_conditions', left.length);
  // Early trees with vector leaves have no statistics, and index their values by node, not by leaf.
  const [covers, gains] = ['sum_hessian', 'loss_changes'].map((key) =>
    width > 1 && !tree[key] ? [] : floats(key, left.length),
  );
  const byLeaf = width > 1 && Boolean(tree.leaf_weights);
  const values = width === 1 ? conditions : floats(byLeaf ? 'leaf_weights' : 'base_weights');
  const leaves = left.filter((child) => child === -1).length;
  if (values.length < leaves * width)
    throw invalidModel(`the values of ${path}`, `${width} for each of ${leaves} leaves`, values);
  const sets = readSets(tree, path);

  return left.map((child, node): ForeignNode => {
    const weight = covers[node];
    if (child === -1) {
      const start = (byLeaf ? right[node] : node) * width;
      return { weight, value: Array.from({ length: width }, (_, k) => scale * values[start + k]) };
    }
    const codes = sets.get(node);
    if (types[node] !== (codes ? 1 : 0))
      throw invalidModel(`${path}.split_type[${node}]`, codes ? '1' : '0', types[node]);
    return {
      feature: features[node],
      left: child,
      right: right[node],
      missingLeft: missingLeft[node] !== 0,
      weight,
      gain: gains[node],
      ...(codes ? { codes, codesGoRight: true } : { threshold: float32Below(conditions[node]) }),
    };
  });
}

/** XGBoost before 3.4 counts characters as bytes, and so truncates non-ASCII category names. */
const WRITES_WHOLE_NAMES = 304;

/** The number of values of each unsigned `type` of categories that UBJSON holds as signed. */
const UNSIGNED_RANGES = new Map<unknown, number>([
  [12, 2 ** 16],
  [14, 2 ** 32],
]);

/** Reads a column's categories, which XGBoost saves from 3.1: integers, or joined UTF-8 strings. */
function readCategories({ offsets, values, type }: Fields, path: string, version: number): Label[] {
  if (offsets === undefined) {
    const range = UNSIGNED_RANGES.get(type) ?? 0;
    const labels = withIds(readArray(values, `${path}.values`));
    return readLabels(labels, `${path}.values`).map((label) =>
      typeof label === 'number' && label < 0 ? label + range : label,
    );
  }
  const numbers = readIntegers(values, `${path}.values`);
  const ends = readIntegers(offsets, `${path}.offsets`);
  const bytes = Uint8Array.from(numbers);
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  if (version < WRITES_WHOLE_NAMES && bytes.some((byte) => byte > 127)) {
    throw unsupported(
      `The category names in ${path}, which XGBoost before 3.4 garbles as they are not ASCII,`,
      'Give them in option categories.',
    );
  }
  if (ends.some((end, i) => end < (ends[i - 1] ?? 0)) || (ends.at(-1) ?? 0) !== bytes.length)
    throw invalidModel(`${path}.offsets`, `ascending up to ${bytes.length}`, offsets);
  return ends.slice(1).map((end, i) => decoder.decode(bytes.subarray(ends[i], end)));
}

function readFeatures(
  learner: Fields,
  model: Fields,
  count: number,
  version: number,
  { featureNames, categories = {}, zeroIsMissing }: ImportOptions & XGBoostOptions,
): Partial<Feature>[] {
  const [names, types] = ['feature_names', 'feature_types'].map((key) => {
    const list = readArray(learner[key] ?? [], key);
    return readArray(list, key, list.length && count).map((item) => readString(item, key));
  });
  const encodings = readRecords(readRecord(model.cats ?? { enc: [] }, 'cats').enc, 'cats.enc');
  return Array.from({ length: Math.min(count, MAX_FEATURES) }, (_, index) => {
    const name = names[index];
    if (types[index] !== 'c') return { name, zeroIsMissing: zeroIsMissing || undefined };
    const isGiven = Object.hasOwn(categories, featureNames?.[index] ?? name ?? `f${index}`);
    const levels =
      encodings[index] && !isGiven
        ? readCategories(encodings[index], `cats.enc[${index}]`, version)
        : [];
    return { name, type: 'category', categories: levels.length > 0 ? levels : undefined };
  });
}

/** `base_score` is a string that holds one number for all outputs or, from 3.1, a bracketed list. */
function readBaseScores(json: unknown, outputs: number): number[] {
  const parts = readString(json, 'base_score')
    .replace(/^\[|\]$/g, '')
    .split(',');
  const scores = parts.map((part) => Math.fround(part ? Number(part) : NaN));
  const all = scores.length === 1 ? new Array<number>(outputs).fill(scores[0]) : scores;
  if (all.length === outputs && all.every(Number.isFinite)) return all;
  throw invalidModel('base_score', `a number, or one for each of ${outputs} outputs`, json);
}

/** The indices of the trees, ordered so that tree t is in group t mod groups. */
function orderTrees(model: Fields, count: number, groups: number): number[] {
  const byGroup = Array.from({ length: groups }, (): number[] => []);
  const isGroup = (group: number): boolean => group in byGroup;
  const treeGroups = readNumbers(model.tree_info, 'tree_info', count, `below ${groups}`, isGroup);
  for (const [tree, group] of treeGroups.entries()) byGroup[group].push(tree);
  if (byGroup.some(({ length }) => length * groups !== count))
    throw invalidModel('tree_info', `as many trees for each of ${groups} outputs`, treeGroups);
  return Array.from({ length: count }, (_, at) => byGroup[at % groups][Math.floor(at / groups)]);
}

/** How many of the `count` trees come up to `best_iteration`, and a note if that is not all. */
function bestTrees(
  learner: Fields,
  model: Fields,
  count: number,
  groups: number,
): { kept: number; note?: string } {
  const { best_iteration } = readRecord(learner.attributes ?? {}, 'attributes');
  const { num_parallel_tree } = readRecord(model.gbtree_model_param, 'gbtree_model_param');
  const perRound = groups * readCount(num_parallel_tree, 'num_parallel_tree', 1);
  const rounds =
    best_iteration === undefined ? Infinity : readCount(best_iteration, 'best_iteration', 0) + 1;
  if (rounds * perRound >= count) return { kept: count };
  const note =
    `The model keeps ${rounds} of its ${count / perRound} rounds, up to its best_iteration. If it was ` +
    'trained further after early stopping, keep them all with the allRounds option.';
  return { kept: rounds * perRound, note };
}

/** Sends the category of code 0 the way of a missing value, which is what sparse input makes of it. */
function withZeroMissing(node: ForeignNode): ForeignNode {
  if (!('codes' in node) || !node.codes) return node;
  const others = node.codes.filter((code) => code !== 0);
  return { ...node, codes: node.missingLeft ? others : [0, ...others] };
}

function read(file: ModelFile, options: ImportOptions & XGBoostOptions): ImportedModel {
  const top = parse(file);
  const version = readVersion(top.version);
  const learner = readRecord(top.learner, 'learner');
  const booster = readRecord(learner.gradient_booster, 'gradient_booster');
  if (booster.name !== 'gbtree' && booster.name !== 'dart')
    throw unsupported(`XGBoost's booster ${show(booster.name)}`, 'Only gbtree and dart can.');
  const model = readRecord(readRecord(booster.gbtree ?? booster, 'gbtree').model, 'model');
  const parameters = readRecord(learner.learner_model_param, 'learner_model_param');
  const featureCount = readCount(parameters.num_feature, 'num_feature', 1);
  const outputs = Math.max(
    readCount(parameters.num_class, 'num_class', 0, MAX_OUTPUTS),
    readCount(parameters.num_target, 'num_target', 1, MAX_OUTPUTS),
  );
  const name = readString(readRecord(learner.objective, 'objective').name, 'objective.name');
  const { task, link, toMargin } = findObjective(name, outputs, version);
  const scores = readBaseScores(parameters.base_score, outputs);

  const saved = readRecords(model.trees, 'trees');
  const widths = new Set(saved.map((tree, index) => leafWidthOf(tree, `trees[${index}]`)));
  if (widths.size > 1) throw unsupported('A mix of vector and scalar leaves');
  const [leafWidth = 1] = widths;
  if (leafWidth !== 1 && leafWidth !== outputs)
    throw invalidModel('size_leaf_vector', `1 or ${outputs}`, leafWidth);
  const groups = outputs / leafWidth;
  // DART scales each tree. Older files make DART a booster, and newer files an option of gbtree.
  const dropWeights = booster.weight_drop ?? model.weight_drop;
  const scales =
    dropWeights === undefined ? [] : readNumbers(dropWeights, 'weight_drop', saved.length);
  const { kept, note } = options.allRounds
    ? { kept: saved.length, note: undefined }
    : bestTrees(learner, model, saved.length, groups);
  const trees = orderTrees(model, saved.length, groups)
    .slice(0, kept)
    .map((index) =>
      readNodes(saved[index], `trees[${index}]`, leafWidth, Math.fround(scales[index] ?? 1)),
    )
    .map((nodes) => (options.zeroIsMissing ? nodes.map(withZeroMissing) : nodes));
  const features = readFeatures(learner, model, featureCount, version, options);
  return {
    ...assemble({ trees, leafWidth, featureCount, features }, options),
    task,
    link,
    groups,
    note,
    baseline: toMargin ? scores.map(toMargin) : scores,
  };
}

/**
 * Converts an XGBoost model to a fitted gradient boosting estimator.
 *
 * @param file The text or bytes of a JSON or UBJSON file from `save_model`, in XGBoost 1.7 to 3.x.
 * @param options The expected task, names for the classes, features and categories, and how
 *   the model was trained.
 * @example
 * ```js
 * import { readFile } from 'node:fs/promises';
 * // In Python: booster.save_model('xgboost.json')
 * const imported = importXGBoost(await readFile('xgboost.json'), { task: 'classification' });
 * await imported.predict([[-2, null, 0.5, 0, 1], [2, 1.25, 1.25, null, 2]]); // [1, 0]
 * ```
 */
export const importXGBoost: Importer<ModelFile, XGBoostOptions> = /* @__PURE__ */ importer(
  'importXGBoost',
  read,
  { allRounds: flag, zeroIsMissing: flag },
);
