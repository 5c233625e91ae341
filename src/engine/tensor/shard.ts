import * as tf from '@tensorflow/tfjs-core';
import { hashRow } from '../../core/random.js';
import { BINS } from '../../data/bins.js';
import { hasBin } from '../../tree/bin-set.js';
import {
  ALL_ROWS,
  type Node,
  type Partition,
  type RowSample,
  type TrainingTask,
  treesPerRound,
} from '../../tree/contract.js';
import { sliceColumns, startingScores } from '../columns.js';
import type { WeightedRows } from '../reweigher.js';
import type { CellLayout } from './cells.js';
import { ints, multiples, take } from './ops.js';

const STAYS = -1;

/** The per-row state of a run of rows, and each step of training on it. */
export class Shard implements WeightedRows {
  private readonly task: TrainingTask;
  private readonly layout: CellLayout;
  private readonly start: number;
  private readonly rows: number;
  private readonly state: {
    /** [rows, features] each value's histogram cell. */
    cells: tf.Tensor;
    targets: tf.Tensor;
    /** [rows] */
    weights: tf.Tensor;
    /** [columns, rows] */
    scores: tf.Tensor;
    /** [columns, rows] weighted. */
    gradients: tf.Tensor;
    hessians: tf.Tensor;
    /** [trees, rows] each row's node. */
    nodes: tf.Tensor;
  };

  constructor(task: TrainingTask, layout: CellLayout, start: number, end: number) {
    const { table, objective, weights } = task;
    const rows = end - start;
    const features = table.features.length;
    const cells = new Int32Array(rows * features);
    for (let row = 0; row < rows; row++) {
      for (let feature = 0; feature < features; feature++) {
        const bin = table.bins[(start + row) * table.stride + feature];
        cells[row * features + feature] = layout.firstCells[feature] + bin;
      }
    }
    this.task = task;
    this.layout = layout;
    this.start = start;
    this.rows = rows;
    this.state = tf.tidy(() => ({
      cells: tf.tensor(cells, [rows, features], 'int32'),
      targets: tf.reshape(sliceColumns(objective.targets, table.rows, start, end), [-1, rows]),
      weights: weights ? tf.tensor1d(weights.slice(start, end)) : tf.ones([rows]),
      scores: tf.reshape(startingScores(task, start, end), [-1, rows]),
      gradients: tf.scalar(0),
      hessians: tf.scalar(0),
      nodes: tf.scalar(0),
    }));
  }

  beginRound({ seed, limit }: RowSample): void {
    const { targets, scores } = this.state;
    this.update(() => {
      // Stock ops have no 32-bit arithmetic to hash with.
      const inSample = (): Float32Array =>
        new Float32Array(this.rows).map((_, row) =>
          Number(hashRow(seed, this.start + row) <= limit),
        );
      const weights =
        limit === ALL_ROWS.limit ? this.state.weights : tf.mul(this.state.weights, inSample());
      const { gradient, hessian } = this.task.objective.loss.derivatives(targets, scores);
      return {
        gradients: tf.mul(gradient, weights),
        hessians: tf.mul(hessian, weights),
        nodes: tf.tile(multiples(1, [treesPerRound(this.task), 1]), [1, this.rows]),
      };
    });
  }

  /** Looks each row's next node up by its present one and its bin. */
  partition(partitions: readonly Partition[], nodeCount: number): void {
    const featureOf = new Int32Array(nodeCount);
    const offsetOf = new Int32Array(nodeCount).fill(-this.layout.firstCells[0]);
    // [1 + partitions, bins]; the first row is for nodes that are not partitioned.
    const children = new Int32Array((1 + partitions.length) * BINS).fill(STAYS);
    for (const [index, { parent, left, right, feature, leftBins }] of partitions.entries()) {
      const row = (1 + index) * BINS;
      featureOf[parent.id] = feature;
      offsetOf[parent.id] = row - this.layout.firstCells[feature];
      for (let bin = 0; bin < BINS; bin++)
        children[row + bin] = (hasBin(leftBins, bin) ? left : right).id;
    }
    const { cells, nodes } = this.state;
    this.update(() => {
      const rowStarts = multiples(this.layout.firstCells.length, [1, this.rows]);
      const cell = take(tf.reshape(cells, [-1]), tf.add(rowStarts, take(ints(featureOf), nodes)));
      const child = take(ints(children), tf.add(take(ints(offsetOf), nodes), cell));
      return { nodes: tf.where(tf.less(child, ints([0])), nodes, child) };
    });
  }

  /**
   * [leafWidth + 2, wanted, cells]: gradients, hessian and count for nodes of one tree. Rows of
   * other nodes are sent past the last cell, where `bincount` drops them.
   */
  histograms(wanted: readonly Node[], nodeCount: number): tf.Tensor {
    const { cells, nodes, gradients, hessians } = this.state;
    const { leafWidth } = this.task;
    const [{ tree }] = wanted;
    const size = wanted.length * this.layout.cells;
    const offsetOf = new Int32Array(nodeCount).fill(size);
    for (const [index, { id }] of wanted.entries()) offsetOf[id] = index * this.layout.cells;
    return tf.tidy(() => {
      const column = (of: tf.Tensor, index: number): tf.Tensor =>
        tf.reshape(tf.slice(of, index, 1), [-1, 1]);
      const ids = tf.reshape<tf.Rank.R1>(
        tf.add(cells, take(ints(offsetOf), column(nodes, tree))),
        [-1],
      );
      const hessian = column(hessians, tree * leafWidth);
      const channels = [
        ...Array.from({ length: leafWidth }, (_, k) => column(gradients, tree * leafWidth + k)),
        hessian,
        tf.cast(tf.greater(hessian, 0), 'float32'),
      ];
      const features = this.layout.firstCells.length;
      const sums = channels.map((values) =>
        tf.tidy(() =>
          tf.bincount(ids, tf.reshape(tf.tile(values, [1, features]), [-1]) as tf.Tensor1D, size),
        ),
      );
      return tf.reshape(tf.concat(sums), [channels.length, wanted.length, -1]);
    });
  }

  /** [nodeCount] */
  weigh(nodeCount: number): tf.Tensor {
    const { nodes, weights } = this.state;
    return tf.tidy(() => {
      const ids = tf.reshape<tf.Rank.R1>(nodes, [-1]);
      return tf.bincount(ids, tf.tile(weights as tf.Tensor1D, [nodes.shape[0]]), nodeCount);
    });
  }

  /** `values` is [nodes, leafWidth]. */
  addToScores(values: Float32Array): void {
    const { scores, nodes } = this.state;
    this.update(() => {
      const table = tf.reshape(values, [-1, this.task.leafWidth]);
      const steps = tf.transpose(take(table, nodes), [0, 2, 1]);
      return { scores: tf.add(scores, tf.reshape(steps, scores.shape)) };
    });
  }

  /** `weights` is for all shards. */
  setWeights(weights: Float32Array): void {
    this.update(() => ({
      weights: tf.tensor1d(weights.slice(this.start, this.start + this.rows)),
    }));
  }

  view(): Record<'scores' | 'targets' | 'weights', tf.Tensor> {
    const { scores, targets, weights } = this.state;
    return { scores, targets, weights: tf.reshape(weights, [1, -1]) };
  }

  restart(weights: tf.Tensor): void {
    this.update(() => ({
      weights: tf.reshape(weights, [-1]),
      scores: tf.zerosLike(this.state.scores),
    }));
  }

  dispose(): void {
    tf.dispose(this.state);
  }

  private update(compute: () => Record<string, tf.Tensor>): void {
    const changed = tf.tidy(compute);
    for (const name of Object.keys(changed) as (keyof Shard['state'])[]) {
      this.state[name].dispose();
      this.state[name] = tf.keep(changed[name]);
    }
  }
}
