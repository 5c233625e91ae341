import * as tf from '@tensorflow/tfjs';
import { EnsembleError, invalidData, show } from '../core/errors.js';
import { checkOptions, rule } from '../core/options.js';
import { fromJSON } from '../ensemble/from-json.js';
import type { AnyModel } from '../ensemble/rebuild.js';
import { isOwnEstimator } from '../ensemble/registry.js';
import type { ModelJSON } from '../format/model.js';

const RULES = { name: rule('a string', (value) => typeof value === 'string') };

interface Config {
  name?: string;
  /** The model's JSON text. tfjs changes the case of every key and string that is not a `name`. */
  model: { name: string };
}

export class EnsembleLayer extends tf.layers.Layer {
  static readonly className = 'EnsembleLayer';
  private readonly model: AnyModel;

  constructor({ name, model: saved }: Config) {
    const model = fromJSON(saved?.name);
    super({ name, trainable: false, inputShape: [model.fitted.encoder.features.length] });
    this.model = model;
  }

  override computeOutputShape(shape: tf.Shape | tf.Shape[]): tf.Shape {
    const { length } = this.model.fitted.encoder.features;
    if (shape.length !== 2 || shape[1] !== length) {
      throw invalidData(
        `Layer ${this.name} takes one input of shape [rows, ${length}]; received ${JSON.stringify(shape)}.`,
      );
    }
    return [shape[0] as number | null, this.model.fitted.outputs.width];
  }

  override call(inputs: tf.Tensor | tf.Tensor[]): tf.Tensor {
    // tfjs asks for the gradient only if a weight that it is training lies upstream.
    const gradFunc = (): never => {
      throw new EnsembleError(
        'INVALID_OPTION',
        `No gradient passes through layer ${this.name}, so the layers before it cannot train. ` +
          'Set trainable = false on them, and compile again.',
      );
    };
    const forward = tf.customGrad((x) => ({
      value: this.model.predictTensor(x as tf.Tensor),
      gradFunc,
    }));
    return forward(Array.isArray(inputs) ? inputs[0] : inputs);
  }

  override getConfig(): tf.serialization.ConfigDict {
    return { ...super.getConfig(), model: { name: JSON.stringify(this.model) } };
  }

  protected override disposeWeights(): number {
    this.model.dispose();
    return super.disposeWeights();
  }
}

/**
 * Wraps a fitted model as a frozen tfjs layer, which maps [rows, features] to the output of
 * `model.predictTensor`. No gradient passes through it, so only later layers can train.
 *
 * @param model A fitted model. The layer keeps a copy, which is saved with the network.
 * @param options The layer's `name`.
 * @example
 * ```js
 * const network = tf.sequential({ layers: [ensembleLayer(model), tf.layers.dense({ units: 1 })] });
 * const { data, shape } = model.encode(rows);
 * network.predict(tf.tensor2d(data, shape)).shape; // [60, 1]
 * ```
 */
export function ensembleLayer(
  model: { toJSON(): ModelJSON },
  options: { name?: string } = {},
): tf.layers.Layer {
  const { name } = checkOptions('ensembleLayer', RULES, options);
  if (isOwnEstimator(model))
    return new EnsembleLayer({ name, model: { name: JSON.stringify(model) } });
  throw new EnsembleError(
    'INVALID_OPTION',
    `ensembleLayer takes a fitted model of this library; received ${show(model)}.`,
  );
}
