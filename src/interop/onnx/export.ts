// Writes a model as ONNX. The trees are always a TreeEnsembleRegressor, followed by standard
// operators for the link and the label, because a two-class TreeEnsembleClassifier's output depends
// on the signs of the leaves.

import { EnsembleError, show } from '../../core/errors.js';
import { asGiven } from '../../data/derived.js';
import type { Label } from '../../data/types.js';
import { AdditivePredictor } from '../../ensemble/additive-predictor.js';
import { inside } from '../../ensemble/lookups/lookup-predictor.js';
import type { AnyModel } from '../../ensemble/rebuild.js';
import { isOwnEstimator } from '../../ensemble/registry.js';
import { linkFactor } from '../../format/forest.js';
import { FORMAT } from '../../format/model.js';
import { floatList, LINK_PARTS, node } from './links.js';
import { writeMetadata } from './metadata.js';
import {
  DataType,
  encodeModel,
  ML_DOMAIN,
  type TensorProto,
  type ValueInfoProto,
} from './proto.js';
import { lookupGraph } from './write-lookups.js';
import { intAttribute, treeAttributes } from './write-trees.js';

/** Declares a graph input or output of shape [rows] or [rows, width]. */
function rowsOf(name: string, dataType: number | undefined, width?: number): ValueInfoProto {
  const dims = [{ name: 'rows' }, ...(width ? [{ size: width }] : [])];
  return { name, type: { tensor: { dataType, shape: { dims } } } };
}

function classTensor(classes: readonly Label[]): TensorProto {
  const list = { name: 'classes', dims: [classes.length] };
  return classes.every(Number.isSafeInteger)
    ? { ...list, dataType: DataType.INT64, int64s: classes.map(Number) }
    : { ...list, dataType: DataType.STRING, strings: classes.map(String) };
}

function refuse(what: string): never {
  throw new EnsembleError(
    'INVALID_MODEL',
    `exportOnnx takes a tree, a forest, gradient boosting, or an AdaBoostClassifier or bagging of trees; received ${what}.`,
  );
}

/** `Uint8Array<ArrayBuffer>`, which a `Blob` needs, spelt so that TypeScript before 5.7 reads it. */
type Bytes = ReturnType<Uint8Array['slice']>;

/**
 * Converts a model to an ONNX file. The graph's `input` is the float32 matrix from `model.encode`.
 * Its outputs are `label` and `probabilities` for a classifier, and otherwise `values`.
 *
 * @param model A fitted tree, forest or gradient boosting model, or bagging or an
 * `AdaBoostClassifier` of trees.
 * @returns The bytes of the file.
 * @example
 * ```js
 * import { writeFile } from 'node:fs/promises';
 * await writeFile('model.onnx', exportOnnx(model));
 * ```
 */
export function exportOnnx(model: AnyModel): Bytes {
  if (!isOwnEstimator(model)) refuse(show(model));
  const { name } = model.algorithm;
  const { outputs, encoder } = model.fitted;
  const { inner: predictor, lookups, columns } = inside(model.fitted);
  if (!(predictor instanceof AdditivePredictor))
    refuse(predictor.estimators ? `${name} of other estimators` : name);
  const { task } = model;
  // The input is what `encode` gives, which has the features that are derived from text and dates.
  const features = encoder.features.map(asGiven);
  const extension = lookupGraph(lookups, features);
  const { classes, width } = outputs;
  const output = classes ? 'probabilities' : 'values';
  const { nodes, constants = [] } = LINK_PARTS[predictor.model.link](output, width);
  const results = [rowsOf(output, DataType.FLOAT, width)];
  if (classes) {
    const labels = classTensor(classes);
    constants.push(labels);
    nodes.push(
      node('ArgMax', [output], ['best'], intAttribute('axis', 1), intAttribute('keepdims', 0)),
      node('Gather', ['classes', 'best'], ['label']),
    );
    results.unshift(rowsOf('label', labels.dataType));
  }
  const factor = linkFactor(predictor.model);
  if (factor !== 1) {
    constants.push(floatList('factor', [factor]));
    nodes.unshift(node('Mul', ['sums', 'factor'], ['raw']));
  }
  const trees = node(
    'TreeEnsembleRegressor',
    [lookups.length > 0 ? 'extended' : 'input'],
    [factor === 1 ? 'raw' : 'sums'],
  );
  const attributes = treeAttributes(predictor.model, columns);
  return encodeModel({
    irVersion: 7,
    producer: FORMAT,
    opsets: [
      { domain: '', version: 13 },
      { domain: ML_DOMAIN, version: lookups.length > 0 ? 2 : 1 },
    ],
    graph: {
      name,
      nodes: [...extension.nodes, { ...trees, domain: ML_DOMAIN, attributes }, ...nodes],
      initializers: [...extension.constants, ...constants],
      inputs: [rowsOf('input', DataType.FLOAT, features.length)],
      outputs: results,
    },
    metadata: writeMetadata({ task, features, outputs }),
  });
}
