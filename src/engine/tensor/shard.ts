import * as tf from '@tensorflow/tfjs-core';
import { hashRow } from '../../core/random.js';
import { binAt } from '../../data/binned-table.js';
import { BINS } from '../../data/bins.js';
import type { Derivatives } from '../../loss/loss.js';
import { hasBin } from '../../tree/bin-set.js';
import {
  ALL_ROWS,
  GRID_MIDDLE,
  GRID_POINTS,
  type ResidualGrid,
  type RowSample,
  type TrainingTask,
  treesPerRound,
} from '../../tree/contract.js';
import type { Node, Partition } from '../../tree/splitter.js';
import { sliceColumns, startingScores } from '../columns.js';
import { derivativeTensors, type RowTensors } from '../row-tensors.js';
import type { HistogramLayout } from './histogram-layout.js';
import { ints, multiples, paddedLength, take } from './ops.js';
import { sumById, sumChannels } from './sums.js';

/** Marks, in the table of children, the rows whose node is not being partitioned. */
const STAYS = -1;

/** The training state of a consecutive range of rows, and the steps that update it. */
export class Shard implements RowTensors {
  private readonly task: TrainingTask;
  private readonly layout: HistogramLayout;
  readonly start: number;
  readonly rows: number;
  private readonly state: {
    /** [rows, features] each value's histogram cell. */
    cells: tf.Tensor;
    targets: tf.Tensor;
    /** [rows] row weights. */
    weights: tf.Tensor;
    /** [columns, rows] */
    scores: tf.Tensor;
    direction: tf.Tensor;
    /** [columns, rows] derivatives of the loss, times the row weights. */
    gradients: tf.Tensor;
    hessians: tf.Tensor;
    /** [trees, rows] each row's node. */
    nodes: tf.Tensor;
  };

  constructor(task: TrainingTask, layout: HistogramLayout, start: number, end: number) {
    const { table, objective, weights } = task;
    const rows = end - start;
    const features = table.features.length;
    const cells = new Int32Array(rows * features);
    for (let row = 0; row < rows; row++) {
      for (let feature = 0; feature < features; feature++) {
        const bin = binAt(table, start + row, feature);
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
      direction: tf.scalar(0),
      gradients: tf.scalar(0),
      hessians: tf.scalar(0),
      nodes: tf.scalar(0),
    }));
  }

  beginRound({ seed, limit }: RowSample, given?: Derivatives): void {
    this.update(() => {
      // The sample is drawn on the host, since tfjs ops have no 32-bit arithmetic to hash with.
      const inSample = (): Float32Array =>
        new Float32Array(this.rows).map((_, row) =>
          Number(hashRow(seed, this.start + row) <= limit),
        );
      const weights =
        limit === ALL_ROWS.limit ? this.state.weights : tf.mul(this.state.weights, inSample());
      const { gradient, hessian } = derivativeTensors(this.task, this, given);
      return {
        gradients: tf.mul(gradient, weights),
        hessians: tf.mul(hessian, weights),
        nodes: tf.tile(multiples(1, [treesPerRound(this.task), 1]), [1, this.rows]),
      };
    });
  }

  /** Moves each row to its child node, which it looks up by its current node and its bin. */
  partition(partitions: readonly Partition[], nodeCount: number): void {
    const featureOf = new Int32Array(nodeCount);
    const offsetOf = new Int32Array(nodeCount).fill(-this.layout.firstCells[0]);
    // [1 + partitions, bins]; the first row is for nodes that are not partitioned.
    const children = new Int32Array(paddedLength(1 + partitions.length, 8) * BINS).fill(STAYS);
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
   * Returns [leafWidth + 2, wanted, cells] sums of the gradients, hessian and count, for nodes of
   * one tree. Other nodes' rows get an offset past the last cell, which drops them. A node that is
   * listed several times has its sums at the last place, and zeros at the others.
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
      const offsets = take(ints(offsetOf), column(nodes, tree));
      const hessian = column(hessians, tree * leafWidth);
      const channels = [
        ...Array.from({ length: leafWidth }, (_, k) => column(gradients, tree * leafWidth + k)),
        hessian,
        tf.cast(tf.greater(hessian, 0), 'float32'),
      ];
      const sums = sumChannels(cells, offsets, channels, size);
      return tf.reshape(sums, [channels.length, wanted.length, -1]);
    });
  }

  /** Returns [nodeCount] sums of row weights. */
  sumWeights(nodeCount: number): tf.Tensor {
    const { nodes, weights } = this.state;
    return tf.tidy(() => sumById(nodes, tf.tile(weights, [nodes.shape[0]]), nodeCount));
  }

  /** Returns flat [grids, GRID_POINTS] histograms, as `RowOperations` defines them. */
  histogramResiduals(grids: readonly ResidualGrid<Node>[], nodeCount: number): tf.Tensor {
    const { nodes, targets, scores, hessians } = this.state;
    const size = grids.length * GRID_POINTS;
    const firstOf = new Float32Array(nodeCount).fill(size);
    const [centreOf, densityOf] = [0, 0].map(() => new Float32Array(nodeCount));
    for (const [index, { leaf: node, centre, spacing }] of grids.entries()) {
      firstOf[node.id] = index * GRID_POINTS;
      centreOf[node.id] = centre;
      densityOf[node.id] = 1 / spacing;
    }
    return tf.tidy(() => {
      const [first, centre, density] = [firstOf, centreOf, densityOf].map((table) =>
        take(tf.tensor1d(table), nodes),
      );
      // Linear binning: a row lies at (residual − centre)/spacing + GRID_MIDDLE, and its hessian is
      // shared between the two nearest points.
      const offset = tf.mul(tf.sub(tf.sub(targets, scores), centre), density);
      const place = tf.clipByValue(tf.add(offset, GRID_MIDDLE), 0, GRID_POINTS - 1);
      const point = tf.minimum(tf.floor(place), GRID_POINTS - 2);
      const upper = tf.mul(hessians, tf.sub(place, point));
      const lowerIds = tf.add(first, point);
      const ids = tf.cast(tf.concat([lowerIds, tf.add(lowerIds, 1)]), 'int32');
      return sumById(ids, tf.concat([tf.sub(hessians, upper), upper]), size);
    });
  }

  /** `values` is [nodes, leafWidth]. */
  addToScores(values: Float32Array): void {
    this.update(() => ({ scores: tf.add(this.state.scores, this.valuesByRow(values)) }));
  }

  setSearchDirection(values: Float32Array): void {
    this.update(() => ({ direction: this.valuesByRow(values) }));
  }

  /** Takes this shard's part of `weights`, which covers the whole table. */
  setWeights(weights: Float32Array): void {
    this.update(() => ({
      weights: tf.tensor1d(weights.slice(this.start, this.start + this.rows)),
    }));
  }

  view(name: Parameters<RowTensors['view']>[0]): tf.Tensor {
    return tf.reshape(this.state[name], [-1, this.rows]);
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

  /** Returns [columns, rows]: each row's entry of `values`, which is [nodes, leafWidth]. */
  private valuesByRow(values: Float32Array): tf.Tensor {
    const table = tf.reshape(values, [-1, this.task.leafWidth]);
    return tf.reshape(tf.transpose(take(table, this.state.nodes), [0, 2, 1]), [-1, this.rows]);
  }

  /** Replaces the state tensors that `compute` returns, and disposes the old ones. */
  private update(compute: () => Record<string, tf.Tensor>): void {
    const changed = tf.tidy(compute);
    for (const name of Object.keys(changed) as (keyof Shard['state'])[]) {
      this.state[name].dispose();
      this.state[name] = tf.keep(changed[name]);
    }
  }
}
