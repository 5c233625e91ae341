import * as tf from '@tensorflow/tfjs';
import { EnsembleError, invalidData, messageOf, show } from '../core/errors.js';
import {
  checkOptions,
  either,
  flag,
  integer,
  oneOf,
  positive,
  type Rules,
  rule,
} from '../core/options.js';
import { isMatrix, toRows } from '../data/matrix.js';
import type { Label, Matrix, PlainTarget } from '../data/types.js';
import type { Estimator } from '../ensemble/estimator.js';
import { readLabels } from '../format/model.js';
import {
  encodeValue,
  invalidModel,
  readArray,
  readChoice,
  readNumbers,
  readRecord,
} from '../format/values.js';
import { hasShape, rebuildNetwork, type StoredNetwork, shapeOf } from './network.js';
import { type Scaling, scale, scaleTensor, unscale } from './scaling.js';
import {
  type LayersEstimatorOptions,
  type NetworkBuilder,
  type TrainedNetwork,
  trainNetwork,
} from './train.js';

export const FORMAT = 'tfjs-ensemble/layers';
const VERSION = 1;
const RULES: Rules<LayersEstimatorOptions> = {
  task: oneOf('classification', 'regression'),
  epochs: integer(1),
  batchSize: integer(1),
  shuffle: flag,
  validationSplit: rule(
    'a number from 0 to below 1',
    (value) => typeof value === 'number' && value >= 0 && value < 1,
  ),
  callbacks: rule('tfjs callbacks', (value) => typeof value === 'object'),
  verbose: oneOf(0, 1, 2),
  yieldEvery: either(oneOf('auto', 'batch', 'epoch', 'never'), positive),
};

function checkMatrix(x: unknown, columns?: number): void {
  if (isMatrix(x, 'x') && x.shape[1] === (columns ?? x.shape[1])) return;
  throw invalidData(
    `A layersEstimator takes the Matrix that its ensemble gives it; received ${show(x)}. ` +
      'To use it alone, make it the one member of a VotingClassifier or VotingRegressor.',
  );
}

class LayersEstimator implements Estimator {
  readonly task: LayersEstimatorOptions['task'];
  private readonly build: NetworkBuilder;
  private readonly options: LayersEstimatorOptions;
  private state?: TrainedNetwork;
  /** The network on the backend, which `predictTensor` builds and keeps until `dispose`. */
  private resident?: tf.LayersModel;

  constructor(build: NetworkBuilder, options: LayersEstimatorOptions, state?: TrainedNetwork) {
    this.build = build;
    this.options = checkOptions('layersEstimator', RULES, options);
    this.task = options.task;
    this.state = state;
  }

  get classes(): readonly Label[] | undefined {
    return this.state?.classes;
  }

  clone(overrides: Partial<LayersEstimatorOptions> = {}): LayersEstimator {
    return new LayersEstimator(this.build, { ...this.options, ...overrides });
  }

  async fit(
    x: Matrix,
    y: PlainTarget,
    options: Parameters<Estimator['fit']>[2] = {},
  ): Promise<this> {
    checkMatrix(x);
    const state = await trainNetwork(this.build, this.options, { ...options, x, y });
    checkRebuilds(state, 'INVALID_OPTION');
    this.dispose();
    this.state = state;
    return this;
  }

  async predictMatrix(x: Matrix): Promise<Matrix> {
    const values = this.run(x);
    try {
      return { data: unscale(await values.data(), this.fitted.outputs), shape: values.shape };
    } finally {
      values.dispose();
    }
  }

  predictProbaSync(x: Matrix): number[][] {
    return tf.tidy(() => {
      const values = this.run(x);
      return toRows({ data: unscale(values.dataSync(), this.fitted.outputs), shape: values.shape });
    });
  }

  predictSync(x: Matrix): (Label | number[])[] {
    const { classes } = this;
    return this.predictProbaSync(x).map((row) => {
      if (classes) return classes[row.indexOf(Math.max(...row))];
      return row.length === 1 ? row[0] : row;
    });
  }

  predictTensor(x: tf.Tensor): tf.Tensor2D {
    const { inputs, outputs, network } = this.fitted;
    this.resident ??= network && rebuildNetwork(network);
    return tf.tidy(() => {
      const values = this.forward(this.resident, scaleTensor(x, inputs));
      return tf.add<tf.Tensor2D>(tf.mul(values, outputs.deviations), outputs.means);
    });
  }

  toJSON(): unknown {
    const { classes, ...rest } = this.fitted;
    return structuredClone({
      format: FORMAT,
      version: VERSION,
      ...(classes && { classes: encodeValue(classes) }),
      ...rest,
    });
  }

  dispose(): void {
    this.resident?.dispose();
    this.resident = undefined;
  }

  private get fitted(): TrainedNetwork {
    if (this.state) return this.state;
    throw new EnsembleError(
      'NOT_FITTED',
      'This layersEstimator is not fitted. An ensemble fits clones of it.',
    );
  }

  /**
   * Predicts and leaves only the result on the backend, since ensembles do not always dispose
   * members.
   */
  private run(x: Matrix): tf.Tensor2D {
    const { inputs, network: stored } = this.fitted;
    checkMatrix(x, inputs.means.length);
    const network = this.resident ?? (stored && rebuildNetwork(stored));
    try {
      return tf.tidy(() => this.forward(network, scale(x, inputs)));
    } finally {
      if (network !== this.resident) network?.dispose();
    }
  }

  private forward(network: tf.LayersModel | undefined, x: tf.Tensor): tf.Tensor2D {
    if (!network || x.shape[0] === 0)
      return tf.ones([x.shape[0], this.fitted.outputs.means.length]);
    return network.predict(x, { batchSize: 4096 }) as tf.Tensor2D;
  }
}

/** Rebuilds the network now, so a fault such as an unregistered layer shows before a prediction. */
function checkRebuilds(
  { network, inputs, outputs }: TrainedNetwork,
  code: EnsembleError['code'],
): void {
  let rebuilt: tf.LayersModel | undefined;
  try {
    rebuilt = network && rebuildNetwork(network);
    if (rebuilt && !hasShape(rebuilt, inputs.means.length, outputs.means.length))
      throw invalidModel("the network's shape", "its ensemble's", shapeOf(rebuilt));
  } catch (cause) {
    throw new EnsembleError(
      code,
      `A layersEstimator's network cannot be rebuilt: ${messageOf(cause)}`,
      { cause },
    );
  } finally {
    rebuilt?.dispose();
  }
}

function readScaling(json: unknown, path: string, length: number): Scaling {
  const { means, deviations } = readRecord(json, path);
  return {
    means: readNumbers(means, `${path}.means`, length),
    deviations: readNumbers(
      deviations,
      `${path}.deviations`,
      length,
      positive.expects,
      positive.accepts,
    ),
  };
}

function readNetwork(json: unknown): StoredNetwork {
  const { className, config, weights } = readRecord(json, 'network');
  return {
    className: String(className),
    config: String(config),
    weights: readArray(weights, 'network.weights').map((values, index) =>
      readNumbers(values, `network.weights[${index}]`, undefined),
    ),
  };
}

export function readLayersEstimator(
  saved: Record<string, unknown>,
  nFeatures: number,
  width: number,
): Estimator {
  readChoice(saved.version, "a network's version", [VERSION]);
  const classes = saved.classes === undefined ? undefined : readLabels(saved.classes, 'classes');
  const state = {
    classes,
    inputs: readScaling(saved.inputs, 'inputs', nFeatures),
    outputs: readScaling(saved.outputs, 'outputs', classes?.length ?? width),
    ...(classes?.length !== 1 && { network: readNetwork(saved.network) }),
  };
  checkRebuilds(state, 'INVALID_MODEL');
  const build = (): never => {
    throw new EnsembleError(
      'INVALID_OPTION',
      'A loaded layersEstimator cannot be fitted again: its function is not saved.',
    );
  };
  return new LayersEstimator(build, { task: classes ? 'classification' : 'regression' }, state);
}

/**
 * Wraps a `tf.layers` network as an estimator that can be a member of an ensemble. The network
 * trains on standardised features and, for regression, standardised targets.
 *
 * @param build Returns a new, compiled network for each fit.
 * @param options The task, and the options to pass to the network's `fit`.
 * @example
 * ```js
 * const network = layersEstimator(({ nFeatures: inputDim, nOutputs: units }) => {
 *   const net = tf.sequential({ layers: [tf.layers.dense({ inputDim, units })] });
 *   net.compile({ optimizer: 'adam', loss: 'meanSquaredError' });
 *   return net;
 * }, { task: 'regression', epochs: 5 });
 * await new VotingRegressor({ estimators: [network, new RandomForestRegressor()] }).fit(x, y);
 * ```
 */
export function layersEstimator(build: NetworkBuilder, options: LayersEstimatorOptions): Estimator {
  if (typeof build !== 'function') {
    throw new EnsembleError(
      'INVALID_OPTION',
      `layersEstimator takes a function that builds a compiled model; received ${show(build)}.`,
    );
  }
  if (options?.task === undefined)
    throw new EnsembleError(
      'INVALID_OPTION',
      `layersEstimator needs option task: ${RULES.task.expects}.`,
    );
  return new LayersEstimator(build, options);
}
