// A trained network as plain data, which holds no tensors and so cannot leak them.
import * as tf from '@tensorflow/tfjs';

export interface StoredNetwork {
  readonly className: string;
  /** The JSON text of `getConfig()`. */
  readonly config: string;
  readonly weights: number[][];
}

export async function storeNetwork(network: tf.LayersModel): Promise<StoredNetwork> {
  const weights = await Promise.all(weightsOf(network).map((weight) => weight.read().data()));
  return {
    className: network.getClassName(),
    config: JSON.stringify(network.getConfig()),
    weights: weights.map((values) => Array.from(values)),
  };
}

/** The network's weights, in an order that does not depend on which layers are frozen. */
function weightsOf(network: tf.LayersModel): tf.LayerVariable[] {
  return network.layers.flatMap((layer) =>
    layer instanceof tf.LayersModel ? weightsOf(layer) : layer.weights,
  );
}

/** Builds the network synchronously, which `predictTensor` and `fromJSON` need. */
export function rebuildNetwork({ className, config, weights }: StoredNetwork): tf.LayersModel {
  const Class = className === tf.Sequential.className ? tf.Sequential : tf.LayersModel;
  const network = Class.fromConfig(Class, JSON.parse(config), {}, true) as tf.LayersModel;
  try {
    tf.tidy(() => {
      for (const [index, weight] of weightsOf(network).entries())
        weight.write(tf.tensor(weights[index], weight.shape as number[], weight.dtype));
    });
    return network;
  } catch (error) {
    network.dispose();
    throw error;
  }
}

export function hasShape(network: tf.LayersModel, nFeatures: number, nOutputs: number): boolean {
  return shapeOf(network) === `[${nFeatures}] to [${nOutputs}]`;
}

export function shapeOf({ inputs, outputs }: tf.LayersModel): string {
  return [inputs, outputs]
    .map((tensors) => tensors.map(({ shape }) => `[${shape.slice(1)}]`).join(' and '))
    .join(' to ');
}
