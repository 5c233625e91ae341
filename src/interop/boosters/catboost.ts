// Reads CatBoost's JSON files.
import { show } from '../../core/errors.js';
import type { Label } from '../../data/types.js';
import { readLabels } from '../../format/model.js';
import { readArray, readInteger, readNumbers, readRecord } from '../../format/values.js';
import { type ImportedModel, type Importer, type ImportOptions, importer } from '../imported.js';
import type { ForeignLeaf, ForeignNode } from '../tree-builder.js';
import { assemble, MAX_OUTPUTS } from './assemble.js';
import { type CatBoostFeatures, readFeatures } from './catboost-features.js';
import {
  type Fields,
  type ModelFile,
  named,
  type Objective,
  parseJson,
  readRecords,
  readString,
  textOf,
  unsupported,
} from './file.js';

const HOW_TO_SAVE = "Save it with save_model('model.json', format='json').";

const OBJECTIVES = new Map<string, Objective>([
  ...named(
    'RMSE MAE MAPE RMSPE Quantile MultiQuantile LogLinQuantile Expectile Lq Huber LogCosh ' +
      'MultiRMSE MultiRMSEWithMissingValues Cox SurvivalAft',
    { task: 'regression', link: 'identity' },
  ),
  ...named('Poisson Tweedie', { task: 'regression', link: 'exponential' }),
  ['RMSEWithUncertainty', { task: 'regression', link: 'meanVariance' }],
  ...named('MultiLogloss MultiCrossEntropy', { task: 'regression', link: 'sigmoid' }),
  ...named('Logloss CrossEntropy Focal', { task: 'classification', link: 'logistic' }),
  ['MultiClass', { task: 'classification', link: 'softmax' }],
  ['MultiClassOneVsAll', { task: 'classification', link: 'sigmoid' }],
  ...named(
    'PairLogit PairLogitPairwise YetiRank YetiRankPairwise LambdaMart StochasticFilter ' +
      'StochasticRank QueryRMSE QuerySoftMax QueryCrossEntropy GroupQuantile',
    { task: 'ranking', link: 'identity' },
  ),
]);

interface TreeReader extends Pick<CatBoostFeatures, 'readTest'> {
  readonly width: number;
  readonly scale: number;
}

/**
 * Expands an oblivious tree, which has one split per level. Split d sets bit d of a leaf's index,
 * so with the last split at the root the nodes are in binary heap order.
 */
function readOblivious(tree: Fields, path: string, reader: TreeReader): ForeignNode[] {
  const { readTest, width, scale } = reader;
  const tests = readRecords(tree.splits ?? [], `${path}.splits`)
    .map((split, depth) => readTest(split, `${path}.splits[${depth}]`))
    .reverse();
  const size = 2 ** tests.length;
  const values = readNumbers(tree.leaf_values, `${path}.leaf_values`, size * width);
  const weights = tree.leaf_weights
    ? readNumbers(tree.leaf_weights, `${path}.leaf_weights`, size)
    : [];
  const splits = Array.from({ length: size - 1 }, (_, node) => ({
    ...tests[31 - Math.clz32(node + 1)],
    left: 2 * node + 1,
    right: 2 * node + 2,
  }));
  const leaves = Array.from({ length: size }, (_, leaf) => ({
    weight: weights[leaf],
    value: values.slice(leaf * width, (leaf + 1) * width).map((value) => scale * value),
  }));
  return [...splits, ...leaves];
}

/** Flattens a non-symmetric tree, which the file holds as nested objects, breadth first. */
function readNested(root: Fields, path: string, reader: TreeReader): ForeignNode[] {
  const { readTest, width, scale } = reader;
  const readLeaf = ({ value, weight = 0 }: Fields): ForeignLeaf => ({
    weight: readNumbers([weight], `a weight in ${path}`, 1)[0],
    value: readNumbers([value].flat(), `a value in ${path}`, width).map((each) => scale * each),
  });
  const queue = [root];
  const nodes: ForeignNode[] = [];
  for (const node of queue) {
    if (node.split === undefined) nodes.push(readLeaf(node));
    else {
      const test = readTest(readRecord(node.split, `a split in ${path}`), path);
      nodes.push({ ...test, left: queue.length, right: queue.length + 1 });
      queue.push(...readRecords([node.left, node.right], `a node's children in ${path}`));
    }
  }
  return nodes;
}

/** With a custom loss or no loss (a sum of models), a model is a classifier if it has classes. */
function readObjective(info: Fields, width: number): Objective {
  const { loss_function = {} } = readRecord(info.params ?? {}, 'params');
  const { type = '' } = readRecord(loss_function, 'loss_function');
  let name = readString(type, 'loss_function.type');
  if (name === '' || name.startsWith('PythonUserDefined'))
    name = info.class_params ? (width > 1 ? 'MultiClass' : 'Logloss') : 'RMSE';
  if (Number(info.binclass_probability_threshold ?? 0.5) !== 0.5) {
    throw unsupported(
      "CatBoost's probability threshold",
      'Save it with a threshold of 0.5, and apply your own to predictProba.',
    );
  }
  const objective = OBJECTIVES.get(name);
  if (objective) return objective;
  throw unsupported(`CatBoost's loss ${show(name)}`);
}

/** The label of each output. A declared class that training never saw has no output. */
function readClasses({ class_params }: Fields, width: number): Label[] | undefined {
  const { class_names = [], class_to_label = [] } = readRecord(class_params ?? {}, 'class_params');
  const names = readLabels(class_names, 'class_names');
  const used = readNumbers(class_to_label, 'class_to_label', undefined);
  if (width === 1) return names.length === 2 ? names : undefined;
  if (used.length === 0) return undefined;
  return names.length === 0
    ? used
    : used.map((at) => names[readInteger(at, 'class_to_label', 0, names.length - 1)]);
}

function read(file: ModelFile, given: ImportOptions): ImportedModel {
  const top = readRecord(
    parseJson(textOf(file), 'The CatBoost model', HOW_TO_SAVE),
    'the top level',
  );
  if (!top.features_info) throw unsupported("A file without CatBoost's features_info", HOW_TO_SAVE);
  const info = readRecord(top.model_info ?? {}, 'model_info');
  const { features, options, readTest } = readFeatures(
    readRecord(top.features_info, 'features_info'),
    given,
  );
  const [factor, bias] = readArray(top.scale_and_bias, 'scale_and_bias', 2);
  const [scale, ...baseline] = readNumbers([factor, bias].flat(), 'scale_and_bias', undefined);
  const width = readInteger(baseline.length, 'the number of biases', 1, MAX_OUTPUTS);
  const { task, link } = readObjective(info, width);

  const [key, readNodes] = top.oblivious_trees
    ? ['oblivious_trees', readOblivious]
    : ['trees', readNested];
  const trees = readRecords(top[key], key).map((tree, index) =>
    readNodes(tree, `${key}[${index}]`, { readTest, width, scale }),
  );
  return {
    ...assemble({ trees, leafWidth: width, featureCount: features.length, features }, options),
    task,
    link,
    classes: task === 'classification' ? readClasses(info, width) : undefined,
    groups: 1,
    baseline,
  };
}

/**
 * Converts a CatBoost model to a fitted gradient boosting estimator. Categorical features must be
 * one-hot encoded: counter (CTR), text and embedding features are refused.
 *
 * @param file The text or bytes of a file from `save_model(path, format='json')`.
 * @param options The expected task, and names for the classes, features and categories.
 * @example
 * ```js
 * import { readFile } from 'node:fs/promises';
 * // In Python: model.save_model('catboost.json', format='json', pool=training_pool)
 * const imported = importCatBoost(await readFile('catboost.json'), { task: 'classification' });
 * await imported.predict([[-2, null, 0.5, 0, 1], [2, 1.25, 1.25, null, 2]]); // [1, 0]
 * ```
 */
export const importCatBoost: Importer<ModelFile> = /* @__PURE__ */ importer('importCatBoost', read);
