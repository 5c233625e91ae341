// Per-row work in stock ops, for the engines whose rows are on a tfjs backend.
import * as tf from '@tensorflow/tfjs-core';
import { roundUp, spans } from '../core/math.js';
import type { Derivatives, Loss } from '../loss/loss.js';
import type { LossTotals, TrainingTask } from '../tree/contract.js';
import { sliceColumns } from './columns.js';

/** A run of an engine's rows, as tensors. Its methods are called inside `tf.tidy`. */
export interface RowTensors {
  /** The shard's first row, and how many rows it has. */
  readonly start: number;
  readonly rows: number;
  /** [columns, rows]; for the weights, [1, rows] or [1, 1]. */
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

const RUN = 1024;

/** [columns]. In two stages, since a GPU gives each sum to a single workgroup. */
function sumRows(values: tf.Tensor): tf.Tensor {
  const [columns, rows] = values.shape;
  if (rows <= 4 * RUN) return tf.sum(values, 1);
  const padded = tf.pad(values, [
    [0, 0],
    [0, roundUp(rows, RUN) - rows],
  ]);
  return tf.sum(tf.sum(tf.reshape(padded, [columns, -1, RUN]), 2), 1);
}

/** Reads back two numbers per column. */
export async function measureLoss(
  loss: Loss,
  shards: readonly RowTensors[],
  stepSize?: number,
): Promise<LossTotals> {
  const measure = (shard: RowTensors): tf.Tensor => {
    const [y, weights, scores] = (['targets', 'weights', 'scores'] as const).map((name) =>
      shard.view(name),
    );
    if (stepSize === undefined) return sumRows(tf.mul(loss.values(y, scores), weights));
    const direction = shard.view('direction');
    const raw = tf.add(scores, tf.mul(direction, stepSize));
    const slopes = tf.mul(loss.derivatives(y, raw).gradient, direction);
    return sumRows(tf.mul(tf.concat([loss.values(y, raw), slopes]), weights));
  };
  const sums = tf.tidy(() =>
    shards.map((shard) => tf.tidy(() => measure(shard))).reduce((a, b) => tf.add(a, b)),
  );
  const totals = Array.from(await sums.data().finally(() => sums.dispose()));
  const slopes = stepSize === undefined ? [] : totals.splice(totals.length / 2);
  return { totals, slope: slopes.reduce((a, b) => a + b, 0) };
}

/** Flat [columns, rows] of all the shards. */
export async function readRows(
  shards: readonly RowTensors[],
  name: 'scores' | 'direction',
): Promise<Float32Array> {
  const parts = tf.tidy(() => shards.map((shard) => tf.mul(shard.view(name), 1)));
  const arrays = await Promise.all(parts.map((part) => part.data<'float32'>())).finally(() =>
    tf.dispose(parts),
  );
  const columns = parts[0].shape[0];
  const values = new Float32Array(arrays.reduce((total, { length }) => total + length, 0));
  let start = 0;
  for (const array of arrays) {
    for (const [column, span] of spans(array.length, array.length / columns).entries())
      values.set(array.subarray(...span), (column * values.length) / columns + start);
    start += array.length / columns;
  }
  return values;
}
