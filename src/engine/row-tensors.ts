// Per-row work in stock ops, for the engines whose rows are on a tfjs backend.
import * as tf from '@tensorflow/tfjs-core';
import { roundUp, spans, sum } from '../core/math.js';
import type { Derivatives, Loss } from '../loss/loss.js';
import type { LossTotals, TrainingTask } from '../tree/contract.js';
import { sliceColumns } from './columns.js';

/** A shard, or consecutive range of an engine's rows, as tensors. Call its methods inside `tf.tidy`. */
export interface RowTensors {
  /** The shard's first row, and how many rows it has. */
  readonly start: number;
  readonly rows: number;
  /** Returns a [columns, rows] tensor. The weights are [1, rows] or [1, 1]. */
  view(name: 'scores' | 'targets' | 'weights' | 'direction'): tf.Tensor;
  /** Copies the weights, and zeroes the scores. */
  restart(weights: tf.Tensor): void;
}

/** A shard's part of the `given` derivatives, or else those of the loss at the shard's scores. */
export function derivativeTensors(
  { table, objective }: TrainingTask,
  shard: RowTensors,
  given?: Derivatives,
): ReturnType<Loss['derivatives']> {
  if (!given) return objective.loss.derivatives(shard.view('targets'), shard.view('scores'));
  const { start, rows } = shard;
  const upload = (values: Float32Array): tf.Tensor =>
    tf.reshape(sliceColumns(values, table.rows, start, start + rows), [-1, rows]);
  return { gradient: upload(given.gradient), hessian: upload(given.hessian) };
}

/** Shards start at multiples of this, so that `sumRows` rounds alike however the rows are divided. */
export const ROWS_PER_SUM = 1024;

/**
 * Sums each shard's `values`, which are [columns, rows], over all the rows to [columns]. It sums runs of
 * rows first, since a GPU gives each sum to one workgroup.
 */
export function sumRows<Shard>(
  shards: readonly Shard[],
  values: (shard: Shard, index: number) => tf.Tensor,
): tf.Tensor {
  const sumRuns = (own: tf.Tensor): tf.Tensor => {
    const [columns, rows] = own.shape;
    const padded = tf.pad(own, [
      [0, 0],
      [0, roundUp(rows, ROWS_PER_SUM) - rows],
    ]);
    return tf.sum(tf.reshape(padded, [columns, -1, ROWS_PER_SUM]), 2);
  };
  const runs = shards.map((shard, index) => tf.tidy(() => sumRuns(values(shard, index))));
  return tf.sum(tf.concat(runs, 1), 1);
}

/** Sums the weighted loss over the shards. It reads back at most two numbers per column. */
export async function measureLoss(
  loss: Loss,
  shards: readonly RowTensors[],
  stepSize?: number,
): Promise<LossTotals> {
  const measure = (shard: RowTensors): tf.Tensor => {
    const [y, weights, scores] = (['targets', 'weights', 'scores'] as const).map((name) =>
      shard.view(name),
    );
    if (stepSize === undefined) return tf.mul(loss.values(y, scores), weights);
    const direction = shard.view('direction');
    const raw = tf.add(scores, tf.mul(direction, stepSize));
    // dL/dstep = Σ w·gradient·direction, at scores + step·direction.
    const slopes = tf.mul(loss.derivatives(y, raw).gradient, direction);
    return tf.mul(tf.concat([loss.values(y, raw), slopes]), weights);
  };
  const sums = tf.tidy(() => sumRows(shards, measure));
  const totals = Array.from(await sums.data().finally(() => sums.dispose()));
  const slopes = stepSize === undefined ? [] : totals.splice(totals.length / 2);
  return { totals, slope: sum(slopes) };
}

/** Downloads and joins the shards' scores or search direction, as a flat [columns, rows] array. */
export async function readRows(
  shards: readonly RowTensors[],
  name: 'scores' | 'direction',
): Promise<Float32Array> {
  const parts = tf.tidy(() => shards.map((shard) => tf.mul(shard.view(name), 1)));
  const arrays = await Promise.all(parts.map((part) => part.data<'float32'>())).finally(() =>
    tf.dispose(parts),
  );
  const allRows = sum(shards.map(({ rows }) => rows));
  const values = new Float32Array(parts[0].shape[0] * allRows);
  for (const [index, { start, rows }] of shards.entries()) {
    for (const [column, span] of spans(arrays[index].length, rows).entries())
      values.set(arrays[index].subarray(...span), column * allRows + start);
  }
  return values;
}
