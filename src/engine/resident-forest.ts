import * as tf from '@tensorflow/tfjs-core';
import type { Forest } from '../tree/tree.js';

type Derive<Value> = (forest: ResidentForest) => Value;
type Tensors = Record<string, tf.Tensor>;

/** A forest with a cache of the arrays and tensors that engines derive from it for prediction. */
export class ResidentForest {
  readonly forest: Forest;
  private readonly arrays = new Map<Derive<unknown>, unknown>();
  private readonly tensors = new Map<tf.KernelBackend, Map<Derive<Tensors>, Tensors>>();

  constructor(forest: Forest) {
    this.forest = forest;
  }

  /** The result of `derive`, computed once. */
  onHost<Value>(derive: Derive<Value>): Value {
    if (!this.arrays.has(derive)) this.arrays.set(derive, derive(this));
    return this.arrays.get(derive) as Value;
  }

  /** The result of `derive`, computed once for the active backend and kept until `dispose`. */
  onBackend<Value extends Tensors>(derive: Derive<Value>): Value {
    const backend = tf.backend();
    const cache = this.tensors.get(backend) ?? new Map<Derive<Tensors>, Tensors>();
    this.tensors.set(backend, cache);
    if (!cache.has(derive)) {
      const tensors = tf.tidy(() => derive(this));
      for (const tensor of Object.values(tensors)) tf.keep(tensor);
      cache.set(derive, tensors);
    }
    return cache.get(derive) as Value;
  }

  dispose(): void {
    for (const cache of this.tensors.values()) tf.dispose([...cache.values()]);
    this.tensors.clear();
    this.arrays.clear();
  }
}
