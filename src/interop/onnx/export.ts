import { EnsembleError, show } from '../../core/errors.js';
import { asGiven } from '../../data/derived.js';
import type { Label } from '../../data/types.js';
import type { AnyModel } from '../../ensemble/rebuild.js';
import { isOwnEstimator } from '../../ensemble/registry.js';
import { FORMAT } from '../../format/model.js';
import { node } from './links.js';
import { writeMetadata } from './metadata.js';
import {
  DataType,
  encodeModel,
  ML_DOMAIN,
  type TensorProto,
  type ValueInfoProto,
} from './proto.js';
import { predictorGraph } from './write-graph.js';
import { intAttribute } from './write-trees.js';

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

/** `Uint8Array<ArrayBuffer>`, which a `Blob` needs, spelt so that TypeScript before 5.7 reads it. */
type Bytes = ReturnType<Uint8Array['slice']>;

/**
 * Converts a model to an ONNX file. The graph's `input` is the float32 matrix from `model.encode`.
 * Its outputs are `label` and `probabilities` for a classifier, and otherwise `values`.
 *
 * @param model A fitted model with no `AdaBoostRegressor` or estimator of your own in it, and not the
 * result of `calibrate`, `tuneThreshold` or `conformalize`.
 * @returns The bytes of the file.
 * @example
 * ```js
 * import { writeFile } from 'node:fs/promises';
 * await writeFile('model.onnx', exportOnnx(model));
 * ```
 */
export function exportOnnx(model: AnyModel): Bytes {
  if (!isOwnEstimator(model))
    throw new EnsembleError(
      'INVALID_MODEL',
      `exportOnnx takes a fitted model of this library; received ${show(model)}.`,
    );
  const { name } = model.algorithm;
  const { outputs, encoder, predictor } = model.fitted;
  const { task } = model;
  // The input is what `encode` gives, which has the features that are derived from text and dates.
  const features = encoder.features.map(asGiven);
  const { classes, width } = outputs;
  const output = classes ? 'probabilities' : 'values';
  const { nodes, constants } = predictorGraph(predictor, features, output, `this ${name}`);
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
  return encodeModel({
    irVersion: 7,
    producer: FORMAT,
    opsets: [
      { domain: '', version: 13 },
      { domain: ML_DOMAIN, version: nodes.some(({ opType }) => opType === 'LabelEncoder') ? 2 : 1 },
    ],
    graph: {
      name,
      nodes,
      initializers: constants,
      inputs: [rowsOf('input', DataType.FLOAT, features.length)],
      outputs: results,
    },
    metadata: writeMetadata({ task, features, outputs }),
  });
}
