import * as tf from '@tensorflow/tfjs-core';
import { spans } from '../../core/math.js';
import { denseBins } from '../../data/binned-table.js';
import { rowStride } from '../../data/bins.js';
import { isConstrained, type TrainingTask, treesPerRound } from '../../tree/contract.js';
import { sliceColumns, startingScores } from '../columns.js';
import type { RowTensors } from '../row-tensors.js';
import type { Buffers } from './buffers.js';
import { floatBits } from './messages.js';

/** A run of rows whose every buffer fits in one binding. The shaders give the layouts. */
export interface Shard {
  readonly start: number;
  readonly rows: number;
  readonly fit: GPUBuffer;
  readonly bins: GPUBuffer;
  readonly weights: GPUBuffer;
  readonly targets: GPUBuffer;
  readonly scores: GPUBuffer;
  readonly pairs: GPUBuffer;
  readonly order: GPUBuffer;
  ranges: GPUBuffer;
}

/** The most bytes that a row takes in any one of a shard's buffers. */
function bytesPerRow({ table, objective }: TrainingTask): number {
  return Math.max(rowStride(table.features.length), 8 * objective.initialScores.length);
}

function fitUniform(task: TrainingTask, rows: number): Uint32Array {
  const { table, leafWidth } = task;
  const { rules } = task.policy;
  const sizes = [
    rows,
    table.features.length,
    rowStride(table.features.length) / 4,
    leafWidth,
    Math.min(rules.minSamplesLeaf, table.rows),
  ];
  const floats = floatBits(rules.minHessian, rules.l2, rules.categorySmoothing, rules.l1 ?? 0);
  return Uint32Array.of(...sizes, ...floats, Number(isConstrained(task.policy)), 0, 0);
}

function loadShard(buffers: Buffers, task: TrainingTask, start: number, end: number): Shard {
  const { table, objective, weights } = task;
  const rows = end - start;
  const trees = treesPerRound(task);
  const scores = startingScores(task, start, end);
  return {
    start,
    rows,
    fit: buffers.upload('fit', fitUniform(task, rows), GPUBufferUsage.UNIFORM),
    bins: buffers.upload('bins', denseBins(table, start, end)),
    weights: buffers.upload('weights', weights?.subarray(start, end) ?? Float32Array.of(1)),
    targets: buffers.upload('targets', sliceColumns(objective.targets, table.rows, start, end)),
    scores: buffers.upload('scores', scores),
    pairs: buffers.create('pairs', 2 * scores.byteLength),
    order: buffers.create('order', 8 * trees * rows),
    ranges: buffers.create('ranges', 8 * trees * 256),
  };
}

/** Divides the rows evenly among the fewest shards that keep every buffer within `shardBytes`. */
export function loadShards(buffers: Buffers, task: TrainingTask, shardBytes: number): Shard[] {
  const { rows } = task.table;
  const count = Math.ceil(rows / Math.floor(shardBytes / bytesPerRow(task)));
  return spans(rows, Math.ceil(rows / count)).map((span) => loadShard(buffers, task, ...span));
}

/** A [columns, rows] tensor that reads a buffer in place. Disposing it leaves the buffer alone. */
export function viewAsTensor(shard: Shard, name: Parameters<RowTensors['view']>[0]): tf.Tensor {
  const { rows, scores, pairs } = shard;
  // The round's pairs are no longer needed once it has a direction, which takes their place.
  const buffer = name === 'direction' ? pairs : shard[name];
  const length = (name === 'direction' ? scores : buffer).size / 4;
  const view = tf.tensor(
    { buffer, zeroCopy: true },
    length < rows ? [1, 1] : [buffer.size / 4 / rows, rows],
    'float32',
  );
  return name === 'direction' ? tf.slice(view, 0, length / rows) : view;
}
