import * as tf from '@tensorflow/tfjs-core';
import { type Errors, LOWEST_LOG_WEIGHT, type Reweighter } from '../tree/contract.js';
import { pinBackend } from './backend.js';
import { type RowTensors, sumRows } from './row-tensors.js';

const maximum = (tensors: tf.Tensor[]): tf.Tensor => tensors.reduce((a, b) => tf.maximum(a, b));

/** AdaBoost's weight update (Freund and Schapire, 1997) in tfjs ops. A round reads back three numbers. */
export class TensorReweighter implements Reweighter {
  private readonly shards: readonly RowTensors[];
  private readonly checkBackend = pinBackend();
  /** [shards][1, rows] the logarithm of each row's weight. */
  private logWeights: tf.Tensor[];
  private errors: tf.Tensor[] = [];

  constructor(shards: readonly RowTensors[]) {
    this.shards = shards;
    this.logWeights = tf.tidy(() => shards.map((shard) => tf.log(shard.view('weights'))));
  }

  async measure(): Promise<Errors> {
    this.checkBackend();
    tf.dispose(this.errors);
    const { errors, sums } = tf.tidy(() => {
      // errorᵢ = maxₖ |scoreᵢₖ − targetᵢₖ|
      const errors = this.shards.map((shard) => {
        const distances = tf.abs(tf.sub(shard.view('scores'), shard.view('targets')));
        return maximum(tf.split(distances, distances.shape[0]));
      });
      const totals = sumRows(this.shards, (shard, index) => {
        const weights = shard.view('weights');
        return tf.concat([tf.mul(weights, errors[index]), weights]);
      });
      const largest = maximum(errors.map((own) => tf.max(own, 1)));
      return { errors, sums: tf.concat([largest, totals]) };
    });
    this.errors = errors;
    const [largest, weighted, weight] = await sums.data().finally(() => sums.dispose());
    // mean = Σ wᵢ·errorᵢ / Σ wᵢ
    return { largest, mean: weighted / weight };
  }

  async reweight(rate: number): Promise<void> {
    this.checkBackend();
    const before = this.logWeights;
    this.logWeights = tf.tidy(() => {
      // log wᵢ ← log wᵢ + rate·errorᵢ, less the largest such value, so that max w = 1.
      const raised = before.map((logs, shard) => tf.add(logs, tf.mul(this.errors[shard], rate)));
      const top = maximum(raised.map((logs) => tf.max(logs)));
      return raised.map((logs, shard) => {
        const scaled = tf.sub(logs, top);
        this.shards[shard].restart(tf.exp(tf.maximum(scaled, LOWEST_LOG_WEIGHT)));
        return scaled;
      });
    });
    tf.dispose(before);
  }

  dispose(): void {
    tf.dispose([this.logWeights, this.errors]);
  }
}
