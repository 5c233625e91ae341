import * as tf from '@tensorflow/tfjs-core';
import { spans } from '../../core/math.js';
import type { Derivatives } from '../../loss/loss.js';
import type { Trainer } from '../../tree/contract.js';
import {
  GRID_POINTS,
  type LossTotals,
  type ResidualGrid,
  type Reweighter,
  type RowSample,
  type TrainingTask,
  treesPerRound,
} from '../../tree/contract.js';
import { GrowerTrainer } from '../../tree/grower-trainer.js';
import type { Build, LeafUpdate, Node, Partition, Split, Splitter } from '../../tree/splitter.js';
import { TensorReweighter } from '../reweighter.js';
import { derivativeTensors, measureLoss, type RowTensors, readRows } from '../row-tensors.js';
import { Buffers } from './buffers.js';
import { CheckedQueue } from './checked-queue.js';
import { SplitFinder } from './find-splits.js';
import { type Binding, Gpu, type Shader } from './gpu.js';
import {
  decodeSplits,
  decodeWide,
  floatBits,
  type RowJob,
  sendRowJobs,
  WANTED_GROUPS,
} from './messages.js';
import { beginRound } from './shaders/begin-round.js';
import { LANES } from './shaders/common.js';
import { addToScores, histogramResiduals, sumWeights } from './shaders/leaves.js';
import { openChildren, partition } from './shaders/partition.js';
import { loadShards, type Shard, viewAsTensor } from './shard.js';

/** Keeps a dispatch inside the 65,535 workgroups per dimension that all devices allow. */
const MAX_LEAF_JOBS = 32_768;

class WebGpuSplitter implements Splitter {
  readonly lookahead = 1;
  readonly slots: number;
  private readonly gpu: Gpu;
  private readonly buffers: Buffers;
  private readonly task: TrainingTask;
  private readonly shards: Shard[];
  private readonly maxima: GPUBuffer;
  private readonly finder: SplitFinder;
  private readonly queue: CheckedQueue;
  private reweighter?: TensorReweighter;

  constructor(gpu: Gpu, buffers: Buffers, task: TrainingTask, shardBytes: number) {
    this.gpu = gpu;
    this.buffers = buffers;
    this.task = task;
    this.queue = new CheckedQueue(gpu);
    this.maxima = buffers.create('maxima', 8 * treesPerRound(task));
    this.finder = new SplitFinder(gpu, buffers, task, this.maxima);
    this.slots = this.finder.slots;
    this.shards = loadShards(buffers, task, shardBytes);
  }

  async beginRound({ seed, limit }: RowSample, given?: Derivatives): Promise<void> {
    const { gpu, maxima } = this;
    const { initialScores } = this.task.objective;
    this.queue.checkBackend();
    this.queue.send((encoder) => encoder.clearBuffer(maxima));
    for (const shard of this.shards) {
      const { start, rows, fit, weights, pairs, order, ranges } = shard;
      const groups = Math.min(
        Math.ceil(rows / LANES),
        Math.ceil(WANTED_GROUPS / initialScores.length),
      );
      // The tensors are disposed before the pass is submitted, but nothing reuses them in between.
      this.queue.send((encoder) =>
        tf.tidy(() => {
          const { gradient, hessian } = derivativeTensors(this.task, this.asTensors(shard), given);
          const derivatives = [gradient, hessian].map((each) =>
            gpu.bufferOf(gpu.withFloatBuffer(each as tf.Tensor2D)),
          );
          gpu.flushTensors();
          const sample = this.buffers.send(
            'sample',
            Uint32Array.of(seed, start, limit, 0),
            GPUBufferUsage.UNIFORM,
          );
          const bindings = [fit, ...derivatives, weights, pairs, maxima, order, ranges, sample];
          gpu.dispatch(encoder, beginRound, bindings, groups, initialScores.length);
        }),
      );
    }
  }

  async step(partitions: readonly Partition[], builds: readonly Build[]): Promise<Split[]> {
    if (partitions.length > 0) this.makeRoomFor(partitions[partitions.length - 1].right);
    if (builds.length === 0) {
      this.queue.send((encoder) => this.partition(encoder, partitions));
      return [];
    }
    const words = await this.receive((encoder) => {
      this.partition(encoder, partitions);
      return this.finder.search(encoder, this.shards, builds);
    });
    return decodeSplits(words, this.task.leafWidth);
  }

  async sumWeights(nodes: readonly Node[]): Promise<number[]> {
    const jobs = nodes.map((node) => ({ node, fields: [] }));
    const totals = await this.sumLeaves(sumWeights, jobs, 1, (shard) => [shard.weights]);
    return totals.map(([total]) => total / 2 ** 32);
  }

  histogramResiduals(grids: readonly ResidualGrid<Node>[]): Promise<Float64Array[]> {
    const jobs = grids.map(({ leaf: node, centre, spacing }) => ({
      node,
      fields: [...floatBits(centre, 1 / spacing)],
    }));
    return this.sumLeaves(histogramResiduals, jobs, GRID_POINTS, ({ targets, scores, pairs }) => [
      targets,
      scores,
      pairs,
      this.maxima,
    ]);
  }

  async addToScores(leaves: readonly LeafUpdate[]): Promise<void> {
    this.addToRows('scores', leaves);
  }

  async setSearchDirection(leaves: readonly LeafUpdate[]): Promise<void> {
    for (const { pairs } of this.shards) this.queue.send((encoder) => encoder.clearBuffer(pairs));
    this.addToRows('pairs', leaves);
  }

  measureLoss(stepSize?: number): Promise<LossTotals> {
    return this.queue.collect(() =>
      measureLoss(this.task.objective.loss, this.rowTensors(), stepSize),
    );
  }

  read(what: 'scores' | 'direction'): Promise<Float32Array> {
    return this.queue.collect(() => readRows(this.rowTensors(), what));
  }

  async setWeights(weights: Float32Array): Promise<void> {
    for (const { start, rows, weights: buffer } of this.shards)
      this.buffers.write(buffer, weights.subarray(start, start + rows));
  }

  createReweighter(): Reweighter {
    this.reweighter = new TensorReweighter(this.rowTensors());
    // tfjs must not still hold commands that read these buffers when they are destroyed.
    this.gpu.flushTensors();
    return this.reweighter;
  }

  dispose(): void {
    this.reweighter?.dispose();
    this.buffers.dispose();
  }

  private receive(record: Parameters<Buffers['read']>[0]): Promise<Uint32Array> {
    return this.queue.collect(() => this.buffers.read(record));
  }

  private rowTensors(): RowTensors[] {
    return this.shards.map((shard) => this.asTensors(shard));
  }

  private asTensors(shard: Shard): RowTensors {
    const { gpu } = this;
    return {
      start: shard.start,
      rows: shard.rows,
      view: (name) => viewAsTensor(shard, name),
      restart: (next) =>
        this.queue.send((encoder) => {
          encoder.copyBufferToBuffer(gpu.bufferOf(next), 0, shard.weights, 0, shard.weights.size);
          encoder.clearBuffer(shard.scores);
          gpu.flushTensors();
        }),
    };
  }

  private addToRows(target: 'scores' | 'pairs', leaves: readonly LeafUpdate[]): void {
    for (const span of spans(leaves.length, MAX_LEAF_JOBS)) {
      const batch = leaves.slice(...span);
      this.queue.send((encoder) => {
        const values = this.buffers.send(
          'values',
          Float32Array.from(batch.flatMap((leaf) => [...leaf.values])),
        );
        const jobs = batch.map(({ node }) => ({ node, fields: [] }));
        this.visitLeaves(encoder, addToScores, jobs, (shard) => [values, shard[target]]);
      });
    }
  }

  /** [jobs][width] the 64-bit sums that a shader leaves in its last binding. */
  private async sumLeaves(
    shader: Shader,
    jobs: readonly RowJob[],
    width: number,
    own: (shard: Shard) => Binding[],
  ): Promise<Float64Array[]> {
    const sums: Float64Array[] = [];
    for (const [start, end] of spans(jobs.length, MAX_LEAF_JOBS)) {
      const words = await this.receive((encoder) => {
        const totals = this.buffers.reuse('totals', 8 * width * (end - start));
        encoder.clearBuffer(totals.buffer);
        this.visitLeaves(encoder, shader, jobs.slice(start, end), (shard) => [
          ...own(shard),
          totals,
        ]);
        return totals;
      });
      for (let at = 0; at < words.length; at += 2 * width)
        sums.push(new Float64Array(width).map((_, index) => decodeWide(words, at + 2 * index)));
    }
    return sums;
  }

  private makeRoomFor({ id }: Node): void {
    for (const shard of this.shards) {
      const old = shard.ranges;
      if (8 * id < old.size) continue;
      this.queue.send((encoder) => {
        shard.ranges = this.buffers.create('ranges', 16 * id);
        encoder.copyBufferToBuffer(old, 0, shard.ranges, 0, old.size);
      });
      this.buffers.destroy(old);
    }
  }

  private visitLeaves(
    encoder: GPUCommandEncoder,
    shader: Shader,
    list: readonly RowJob[],
    own: (shard: Shard) => Binding[],
  ): void {
    const { jobs, groups } = sendRowJobs(this.buffers, 'leaves', list, this.shards.length);
    for (const shard of this.shards) {
      this.gpu.dispatch(
        encoder,
        shader,
        [shard.fit, jobs, shard.ranges, shard.order, ...own(shard)],
        groups,
      );
    }
  }

  private partition(encoder: GPUCommandEncoder, partitions: readonly Partition[]): void {
    if (partitions.length === 0) return;
    const list = partitions.map(({ parent, left, right, feature, leftBins }) => ({
      node: parent,
      fields: [left.id, right.id, parent.depth % 2, feature, ...Array.from(leftBins)],
    }));
    const { jobs, groups } = sendRowJobs(this.buffers, 'partitions', list, this.shards.length);
    for (const { fit, ranges, bins, order } of this.shards) {
      this.gpu.dispatch(encoder, openChildren, [fit, jobs, ranges], Math.ceil(list.length / LANES));
      this.gpu.dispatch(encoder, partition, [fit, jobs, ranges, bins, order], groups);
    }
  }
}

/** `shardBytes` caps a shard's largest buffer; by default the device's limit does. */
export async function createSplitter(task: TrainingTask, shardBytes?: number): Promise<Splitter> {
  const gpu = Gpu.active();
  const buffers = new Buffers(gpu);
  try {
    return await gpu.watch(
      () => new WebGpuSplitter(gpu, buffers, task, shardBytes ?? gpu.bindingBytes),
    );
  } catch (error) {
    buffers.dispose();
    throw error;
  }
}

export async function createTrainer(task: TrainingTask): Promise<Trainer> {
  return new GrowerTrainer(await createSplitter(task), task);
}
