import * as tf from '@tensorflow/tfjs-core';
import { hashRow } from '../../../core/random.js';
import { rowStride } from '../../../data/bins.js';
import { isConstrained } from '../../../tree/contract.js';
import { sliceColumns, startingScores } from '../../columns.js';
import type { RowTensors } from '../../row-tensors.js';
import type { Buffers } from '../buffers.js';
import { DEVICE_LOSSES } from '../shaders/losses.js';
import { Fit, PURITY } from '../shaders/structs.js';
import type { DeviceTask, Layout } from './layout.js';

/** A run of rows whose every buffer fits in one binding, and whose every dispatch is short. */
export interface Shard {
  readonly start: number;
  readonly rows: number;
  readonly fit: GPUBuffer;
  /** [rows, rowStride] bytes, which `writeBins` fills. */
  readonly bins: GPUBuffer;
  /** [rows], or one weight for all, or in a forest [trees, rows]. */
  readonly weights: GPUBuffer;
  readonly targets: GPUBuffer;
  /** [columns, rows] */
  readonly scores: GPUBuffer;
  /** [trees, leafWidth, rows] each row's weighted gradient and hessian. */
  readonly pairs: GPUBuffer;
  /** [planners, 2, rows] lists of rows, in which each node has a range. [rows] target keys may follow. */
  readonly order: GPUBuffer;
}

/** The words of a feature's bit set of interaction groups. */
export function groupWords({ table, policy }: DeviceTask): number {
  return Math.ceil((policy.interactionGroups?.length ?? 0) / table.features.length / 32);
}

function describeFit(task: DeviceTask, layout: Layout, start: number, rows: number): Uint32Array {
  const { table, objective, policy } = task;
  const { kernel, parameters, unitHessian } = objective.loss;
  const purity = task.exactTargets ? PURITY.byKeys : PURITY.bySums;
  return Fit.pack({
    ...layout,
    ...policy,
    ...policy.rules,
    shard: start / layout.shardRows,
    firstRow: start,
    rows,
    allRows: table.rows,
    features: table.features.length,
    rowWords: rowStride(table.features.length) / 4,
    groupWords: groupWords(task),
    columns: objective.initialScores.length,
    leafWidth: task.leafWidth,
    loss: Math.max(DEVICE_LOSSES.indexOf(kernel), 0),
    power: parameters?.[0][0] ?? 0,
    unitHessian,
    isWeighted: Boolean(task.weights),
    weighsEachTree: Boolean(task.copies),
    minSamplesLeaf: Math.min(policy.rules.minSamplesLeaf, table.rows),
    l1: policy.rules.l1 ?? 0,
    isConstrained: isConstrained(policy),
    randomCuts: Boolean(policy.randomCuts),
    purity: policy.minGain === 'untilPure' ? purity : PURITY.unused,
  });
}

/**
 * Hashes each row's float64 targets, so that the device can tell whether a node's are all the same. It
 * asks only of a node that no split improves, and then errs once in 2³² times.
 */
function targetKeys(columns: readonly Float64Array[], start: number, rows: number): Uint32Array {
  const keys = new Uint32Array(rows);
  const value = new Float64Array(1);
  const words = new Uint32Array(value.buffer);
  for (const column of columns) {
    for (let row = 0; row < rows; row++) {
      // Adding 0 gives both zeros the same bits.
      value[0] = column[start + row] + 0;
      keys[row] = hashRow(hashRow(keys[row], words[0]), words[1]);
    }
  }
  return keys;
}

export function createShard(
  buffers: Buffers,
  task: DeviceTask,
  layout: Layout,
  [start, end]: [number, number],
): Shard {
  const { table, objective, exactTargets, copies } = task;
  const rows = end - start;
  const listBytes = 8 * layout.planners * rows;
  const order = buffers.create('order', listBytes + (exactTargets ? 4 * rows : 0));
  if (exactTargets) buffers.write(order, targetKeys(exactTargets, start, rows), listBytes);
  return {
    start,
    rows,
    fit: buffers.upload('fit', describeFit(task, layout, start, rows), GPUBufferUsage.UNIFORM),
    bins: buffers.create('bins', rows * rowStride(table.features.length)),
    weights: copies
      ? buffers.create('weights', 4 * copies * rows)
      : buffers.upload('weights', task.weights?.subarray(start, end) ?? Float32Array.of(1)),
    targets: buffers.upload('targets', sliceColumns(objective.targets, table.rows, start, end)),
    scores: buffers.upload('scores', startingScores(task, start, end)),
    pairs: buffers.create('pairs', 8 * layout.trees * task.leafWidth * rows),
    order,
  };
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
