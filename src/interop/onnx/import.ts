import { EnsembleError, show } from '../../core/errors.js';
import { largest } from '../../core/math.js';
import type { Feature, Label, Task } from '../../data/types.js';
import { bytesOf } from '../boosters/file.js';
import {
  type ImportedModel,
  type Importer,
  type ImportOptions,
  importedFeatures,
  importer,
} from '../imported.js';
import { invalid, unsupported } from './attributes.js';
import { readMetadata } from './metadata.js';
import { decodeModel, ML_DOMAIN, type ModelProto } from './proto.js';
import { type GraphModel, readGraph } from './read-graph.js';
import type { Branch } from './read-nodes.js';
import { type UnfoldSettings, unfoldTrees } from './unfold.js';
import { inputCodes } from './write-trees.js';

const NEWEST_OPSET = 5;

/**
 * Returns a counter that throws once an import has used too many numbers for the file's size.
 * Shared nodes and sparse leaves would otherwise let a small file describe a model of any size.
 */
function sizeLimit(bytes: number): (numbers: number) => void {
  const limit = 2 ** 22 + 64 * bytes;
  let used = 0;
  return (numbers) => {
    used += numbers;
    if (used <= limit) return;
    throw new EnsembleError(
      'LIMIT_EXCEEDED',
      `The ONNX model unfolds to more than ${limit} numbers, the limit for a file of ${bytes} bytes.`,
    );
  };
}

function checkOpset({ opsets = [] }: ModelProto): void {
  const version = opsets.find(({ domain }) => domain === ML_DOMAIN)?.version;
  if (!version) invalid(`no ${ML_DOMAIN} opset is named, so the file may have been cut short`);
  if (version > NEWEST_OPSET) unsupported(`version ${version} of ${ML_DOMAIN}`);
}

/**
 * Infers that a feature is categorical if every split only tests it for equality with integers, and
 * sends missing values the same way as unlisted values, as this library's splits do.
 */
function inferFeatures(branches: readonly Branch[]): Partial<Feature>[] {
  const listed = new Map<number, Set<number>>();
  const numeric = new Set<number>();
  for (const { feature, test, values, missingPasses } of branches) {
    if (test !== 'in' || missingPasses || !values.every(Number.isInteger)) numeric.add(feature);
    else
      for (const value of values)
        listed.set(feature, (listed.get(feature) ?? new Set<number>()).add(value));
  }
  const features: Partial<Feature>[] = [];
  for (const [feature, values] of listed)
    if (!numeric.has(feature))
      features[feature] = { categories: [...values].sort((a, b) => a - b) };
  return features;
}

function readFeatures(
  { nodes, columns }: GraphModel,
  options: ImportOptions,
  saved?: readonly Feature[],
): { features: Feature[]; codes: UnfoldSettings['codes'] } {
  const branches = nodes.filter((node) => 'feature' in node);
  const count =
    columns ??
    saved?.length ??
    options.featureNames?.length ??
    Math.max(0, largest(branches.map(({ feature }) => feature))) + 1;
  if (saved && saved.length !== count)
    invalid(`the metadata has ${saved.length} features for ${count} input columns`);
  for (const { feature } of branches)
    if (feature < 0 || feature >= count) invalid(`a node tests column ${feature} of ${count}`);
  const fromFile = saved ?? inferFeatures(branches);
  const features = importedFeatures(count, options, fromFile);
  const codes = features.map((feature, index) => {
    const { categories } = feature;
    if (!categories) return undefined;
    // For a model from `exportOnnx`, option `categories` only renames the saved categories. For any
    // other model, the input holds each category's position in the option's list.
    if (saved?.[index].categories) return inputCodes(saved[index]);
    if (categories === fromFile[index]?.categories) return inputCodes(feature);
    return new Map(categories.map((_, code) => [code, code]));
  });
  return { features, codes };
}

function checkClasses(classes: readonly Label[] = []): void {
  for (const label of classes)
    if (Number.isInteger(label) && !Number.isSafeInteger(label))
      unsupported(`the class ${label}, an integer beyond 2^53`);
}

function readOnnx(file: Uint8Array | ArrayBuffer, options: ImportOptions): ImportedModel {
  if (!ArrayBuffer.isView(file) && !(file instanceof ArrayBuffer)) {
    const message = `importOnnx takes a file's bytes, as a Uint8Array or an ArrayBuffer; received ${show(file)}.`;
    throw new EnsembleError('INVALID_MODEL', message);
  }
  const bytes = bytesOf(file);
  const model = decodeModel(bytes);
  const reserve = sizeLimit(bytes.length);
  const graph = readGraph(model.graph ?? invalid('there is no graph'), reserve);
  checkOpset(model);
  checkClasses(graph.classes);
  const metadata = readMetadata(model);
  const { link, width, average, baseline, factor = 1 } = graph;
  const classifies =
    graph.classes || (!metadata && ['logistic', 'softmax', 'hinge'].includes(link));
  // A ranker's graph looks like a regressor's, so only the metadata or the option can say which.
  const ranks = (metadata?.task ?? options.task) === 'ranking' && width === 1 && !average;
  const task: Task = classifies ? 'classification' : ranks ? 'ranking' : 'regression';
  const { features, codes } = readFeatures(graph, options, metadata?.features);
  return {
    task,
    features,
    classes: metadata?.outputs.classes ?? graph.classes,
    ...unfoldTrees(graph, { codes, weighted: metadata !== undefined, reserve }),
    baseline: baseline.length > 0 ? baseline : new Array<number>(width).fill(0),
    link,
    linkScale: factor === 1 ? undefined : { factor, perRound: false },
    average,
    multiOutput: metadata?.outputs.multiOutput,
  };
}

/**
 * Converts an ONNX model to a fitted estimator. The graph must have exactly one TreeEnsemble,
 * TreeEnsembleClassifier or TreeEnsembleRegressor operator, and no preprocessing.
 *
 * @param file The bytes of an ONNX file.
 * @param options The expected task, and names for the classes, features and categories.
 * @example
 * ```js
 * const imported = importOnnx(exportOnnx(model), { task: 'classification' });
 * await imported.predict([{ age: 55, job: 'pilot' }]); // [1]
 * ```
 */
export const importOnnx: Importer<Uint8Array | ArrayBuffer> = /* @__PURE__ */ importer(
  'importOnnx',
  readOnnx,
);
