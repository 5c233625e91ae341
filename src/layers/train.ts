import * as tf from '@tensorflow/tfjs';
import { EnsembleError, show } from '../core/errors.js';
import { sum } from '../core/math.js';
import { subsetMatrix } from '../data/subset.js';
import type { Label, Matrix, PlainTarget } from '../data/types.js';
import { hasShape, type StoredNetwork, shapeOf, storeNetwork } from './network.js';
import { fitScaling, type Scaling, scale } from './scaling.js';

/**
 * Builds a new, compiled network on every call. The last activation must be softmax for a
 * classifier, and linear for a regressor.
 *
 * @param shape The number of inputs, and the number of classes or regression outputs.
 */
export type NetworkBuilder = (shape: {
  nFeatures: number;
  nOutputs: number;
}) => tf.LayersModel | Promise<tf.LayersModel>;

/**
 * Options of `layersEstimator`. All but `task` go to the network's `fit`; `verbose` defaults to 0.
 */
export interface LayersEstimatorOptions
  extends Pick<
    tf.ModelFitArgs,
    'epochs' | 'batchSize' | 'shuffle' | 'validationSplit' | 'callbacks' | 'verbose' | 'yieldEvery'
  > {
  /** Whether the network classifies or regresses. Required. */
  task: 'classification' | 'regression';
}

export interface TrainedNetwork {
  readonly classes?: Label[];
  readonly inputs: Scaling;
  /** The scaling of the targets. A classifier's has mean 0 and deviation 1. */
  readonly outputs: Scaling;
  /** Absent if the data had only one class, which tfjs refuses to train on. */
  readonly network?: StoredNetwork;
}

const usedNetworks = new WeakSet<tf.LayersModel>();

function badNetwork(expected: string, received: string): EnsembleError {
  return new EnsembleError(
    'INVALID_OPTION',
    `The function given to layersEstimator must return ${expected}; received ${received}.`,
  );
}

/**
 * Draws row indices in proportion to their weights, by systematic resampling (at even steps through
 * the cumulative weight), since tfjs-layers takes no row weights.
 */
function resample(weights: ArrayLike<number>): Int32Array {
  const step = sum(weights) / weights.length;
  let row = 0;
  let cumulative = weights[0];
  return Int32Array.from(weights, (_, draw) => {
    while (cumulative <= (draw + 0.5) * step && row < weights.length - 1)
      cumulative += weights[++row];
    return row;
  });
}

/** [rows, outputs] a regressor's targets, or a classifier's labels one-hot encoded. */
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
  const inputs = fitScaling(features);
  const outputs = classes
    ? { means: classes.map(() => 0), deviations: classes.map(() => 1) }
    : fitScaling(target);
  if (classes?.length === 1) return { classes, inputs, outputs };

  const network = await build({ nFeatures, nOutputs });
  if (!(network instanceof tf.LayersModel)) throw badNetwork('a tf.LayersModel', show(network));
  if (usedNetworks.has(network))
    throw badNetwork('a new model on every call', 'the same one again');
  usedNetworks.add(network);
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
    // `network.dispose` frees the optimizer only if `compile` was given its name.
    network.optimizer?.dispose();
    network.dispose();
  }
}
