import * as tf from '@tensorflow/tfjs';
import { EnsembleError, show } from '../core/errors.js';
import { subsetMatrix } from '../data/subset.js';
import type { Label, Matrix, PlainTarget } from '../data/types.js';
import { hasShape, type StoredNetwork, shapeOf, storeNetwork } from './network.js';
import { measureScaling, type Scaling, scale } from './scaling.js';

/** Returns a new, compiled model on every call. `nOutputs` counts classes, or a regressor's outputs. */
export type NetworkBuilder = (shape: {
  nFeatures: number;
  nOutputs: number;
}) => tf.LayersModel | Promise<tf.LayersModel>;

export interface LayersEstimatorOptions
  extends Pick<
    tf.ModelFitArgs,
    'epochs' | 'batchSize' | 'shuffle' | 'validationSplit' | 'callbacks' | 'verbose' | 'yieldEvery'
  > {
  task: 'classification' | 'regression';
}

export interface TrainedNetwork {
  readonly classes?: Label[];
  readonly inputs: Scaling;
  /** Of a classifier, the identity. */
  readonly outputs: Scaling;
  /** Absent if there was one class, which tfjs refuses to train on. */
  readonly network?: StoredNetwork;
}

const used = new WeakSet<tf.LayersModel>();

function badNetwork(expected: string, received: string): EnsembleError {
  return new EnsembleError(
    'INVALID_OPTION',
    `The function given to layersEstimator must return ${expected}; received ${received}.`,
  );
}

/** tfjs-layers takes no row weights, so rows are repeated in proportion, at even steps. */
function resample(weights: ArrayLike<number>): Int32Array {
  const step = Float64Array.from(weights).reduce((a, b) => a + b) / weights.length;
  let row = 0;
  let reached = weights[0];
  return Int32Array.from(weights, (_, draw) => {
    while (reached <= (draw + 0.5) * step && row < weights.length - 1) reached += weights[++row];
    return row;
  });
}

function targetOf(y: PlainTarget, classes?: readonly Label[]): Matrix {
  if (!classes) {
    const data = Float64Array.from(Array.from(y).flat());
    return { data, shape: [y.length, data.length / y.length] };
  }
  const data = new Float32Array(y.length * classes.length);
  const columns = new Map(classes.map((label, column) => [label, column]));
  for (const [row, label] of y.entries())
    data[row * classes.length + (columns.get(label) ?? 0)] = 1;
  return { data, shape: [y.length, classes.length] };
}

function checkNetwork(
  network: tf.LayersModel,
  task: string,
  nFeatures: number,
  nOutputs: number,
): void {
  if (!network.optimizer) throw badNetwork('a compiled model', 'one that is not');
  if (!hasShape(network, nFeatures, nOutputs))
    throw badNetwork(`a model from [${nFeatures}] to [${nOutputs}]`, shapeOf(network));
  const { activation } = network.layers[network.layers.length - 1].getConfig();
  // A classifier's outputs are read as probabilities, and a regressor's targets go below zero.
  const needed = task === 'classification' ? 'softmax' : 'linear';
  if (activation !== undefined && activation !== needed)
    throw badNetwork(`a model whose last activation is ${needed}`, show(activation));
}

export async function trainNetwork(
  build: NetworkBuilder,
  { task, ...fitArgs }: LayersEstimatorOptions,
  {
    x,
    y,
    sampleWeight,
    signal,
  }: { x: Matrix; y: PlainTarget; sampleWeight?: ArrayLike<number>; signal?: AbortSignal },
): Promise<TrainedNetwork> {
  signal?.throwIfAborted();
  const classes =
    task === 'classification' ? [...new Set<Label>(y)].sort((a, b) => (a < b ? -1 : 1)) : undefined;
  const rows = sampleWeight && resample(sampleWeight);
  const [features, target] = [x, targetOf(y, classes)].map((each) => subsetMatrix(each, { rows }));
  const [nFeatures, nOutputs] = [features.shape[1], target.shape[1]];
  const inputs = measureScaling(features);
  const outputs = classes
    ? { means: classes.map(() => 0), deviations: classes.map(() => 1) }
    : measureScaling(target);
  if (classes?.length === 1) return { classes, inputs, outputs };

  const network = await build({ nFeatures, nOutputs });
  if (!(network instanceof tf.LayersModel)) throw badNetwork('a tf.LayersModel', show(network));
  if (used.has(network)) throw badNetwork('a new model on every call', 'the same one again');
  used.add(network);
  const stop = (): void => {
    network.stopTraining = true;
  };
  const tensors: tf.Tensor[] = [];
  try {
    checkNetwork(network, task, nFeatures, nOutputs);
    signal?.throwIfAborted();
    signal?.addEventListener('abort', stop);
    tensors.push(scale(features, inputs));
    tensors.push(scale(target, outputs, Infinity));
    await network.fit(tensors[0], tensors[1], { verbose: 0, ...fitArgs });
    signal?.throwIfAborted();
    const stored = await storeNetwork(network);
    if (stored.weights.every((values) => values.every(Number.isFinite)))
      return { classes, inputs, outputs, network: stored };
    throw new EnsembleError(
      'INVALID_OPTION',
      "The network of layersEstimator diverged: a weight is not finite. Lower its optimizer's learning rate.",
    );
  } finally {
    signal?.removeEventListener('abort', stop);
    tf.dispose(tensors);
    // A model frees only an optimizer that was given by name.
    network.optimizer?.dispose();
    network.dispose();
  }
}
