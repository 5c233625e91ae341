import * as tf from '@tensorflow/tfjs-core';
import { clamp, spans } from '../../core/math.js';
import { BINS } from '../../data/bins.js';
import {
  type Build,
  GRID_POINTS,
  type LeafUpdate,
  type LossTotals,
  type Node,
  type Partition,
  type ResidualGrid,
  type Reweigher,
  type RowSample,
  type Split,
  searchNodes,
  type Trainer,
  type TrainingTask,
  treesPerRound,
} from '../../tree/contract.js';
import { pinBackend } from '../backend.js';
import { sliceColumns } from '../columns.js';
import { TensorReweigher } from '../reweigher.js';
import { measureLoss, type RowTensors, readRows } from '../row-tensors.js';
import { Buffers } from './buffers.js';
import { type Binding, Gpu, type Shader } from './gpu.js';
import {
  decodeSplits,
  decodeWide,
  encodeRowJobs,
  encodeSearchNodes,
  floatBits,
  type RowJob,
} from './messages.js';
import { beginRound } from './shaders/begin-round.js';
import { CELL_WORDS, LANES } from './shaders/common.js';
import {
  buildHistogram,
  clearHistograms,
  FEATURE_BYTES,
  subtractSiblings,
} from './shaders/histogram.js';
import { addToScores, tallyResiduals, weigh } from './shaders/leaves.js';
import { openChildren, partition } from './shaders/partition.js';
import { CANDIDATE_WORDS, describeSplits, resultWords, searchSplits } from './shaders/search.js';
import { bytesPerRow, loadShard, type Shard, viewAsTensor } from './shard.js';

/** Beyond this, histograms are rebuilt rather than kept. */
const HISTOGRAM_BUDGET = 2 ** 29;
/** These keep every dispatch inside the 65,535 workgroups per dimension that all devices allow. */
const MAX_SLOTS = 8192;
const MAX_LEAF_JOBS = 32_768;
/** Workgroups in a dispatch over rows: several for each core of the largest GPUs. */
const WANTED_GROUPS = 2048;

class WebGpuTrainer implements Trainer {
  readonly lookahead = 1;
  readonly slots: number;
  private readonly gpu: Gpu;
  private readonly buffers: Buffers;
  private readonly task: TrainingTask;
  private readonly shards: Shard[];
  private readonly histograms: GPUBuffer;
  private readonly maxima: GPUBuffer;
  private readonly kinds: GPUBuffer;
  private readonly binPlaces: GPUBuffer;
  private readonly featuresPerGroup: number;
  private readonly histogramShader: Shader;
  private readonly checkBackend = pinBackend();
  /** Checks on work that nothing has waited for yet. The next readback collects them. */
  private unchecked: Promise<unknown>[] = [];
  private reweigher?: TensorReweigher;

  constructor(gpu: Gpu, buffers: Buffers, task: TrainingTask, shardBytes: number) {
    const { rows, features } = task.table;
    const trees = treesPerRound(task);
    this.gpu = gpu;
    this.buffers = buffers;
    this.task = task;

    const slotBytes = 4 * task.leafWidth * features.length * CELL_WORDS * BINS;
    const affordable = Math.floor(Math.min(HISTOGRAM_BUDGET, gpu.bindingBytes) / slotBytes);
    // Looking ahead keeps more nodes open than the finished tree has leaves.
    const useful = 2 * trees * Math.min(task.maxLeaves, rows);
    this.slots = clamp(Math.min(affordable, useful), 2, MAX_SLOTS);
    this.histograms = buffers.create('the histograms of two nodes', this.slots * slotBytes);
    this.maxima = buffers.create('maxima', 8 * trees);
    this.kinds = buffers.upload(
      'kinds',
      Int32Array.from(
        features.flatMap((each, index) => [Number(each.categorical), task.monotone?.[index] ?? 0]),
      ),
    );
    this.binPlaces = buffers.upload('binPlaces', task.binPlaces ?? Float32Array.of(0));
    const shardCount = Math.ceil(rows / Math.floor(shardBytes / bytesPerRow(task)));
    this.shards = spans(rows, Math.ceil(rows / shardCount)).map((span) =>
      loadShard(buffers, task, ...span),
    );
    this.featuresPerGroup =
      gpu.device.limits.maxComputeWorkgroupStorageSize >= 8 * FEATURE_BYTES ? 8 : 4;
    this.histogramShader = buildHistogram(this.featuresPerGroup);
  }

  async beginRound({ seed, limit }: RowSample): Promise<void> {
    const { gpu, maxima } = this;
    const { loss, initialScores } = this.task.objective;
    this.checkBackend();
    this.send((encoder) => encoder.clearBuffer(maxima));
    for (const shard of this.shards) {
      const { start, rows, fit, weights, pairs, order, ranges } = shard;
      const groups = Math.min(
        Math.ceil(rows / LANES),
        Math.ceil(WANTED_GROUPS / initialScores.length),
      );
      // The tensors are disposed before the pass is submitted, but nothing reuses them in between.
      this.send((encoder) =>
        tf.tidy(() => {
          const { gradient, hessian } = loss.derivatives(
            viewAsTensor(shard, 'targets'),
            viewAsTensor(shard, 'scores'),
          );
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
      this.send((encoder) => this.partition(encoder, partitions));
      return [];
    }
    const words = await this.receive((encoder) => {
      this.partition(encoder, partitions);
      return this.search(encoder, builds);
    });
    return decodeSplits(words, this.task.leafWidth);
  }

  async weigh(nodes: readonly Node[]): Promise<number[]> {
    const jobs = nodes.map((node) => ({ node, fields: [] }));
    const totals = await this.sumLeaves(weigh, jobs, 1, (shard) => [shard.weights]);
    return totals.map(([total]) => total / 2 ** 32);
  }

  tallyResiduals(grids: readonly ResidualGrid[]): Promise<Float64Array[]> {
    const jobs = grids.map(({ node, centre, spacing }) => ({
      node,
      fields: [...floatBits(centre, 1 / spacing)],
    }));
    return this.sumLeaves(tallyResiduals, jobs, GRID_POINTS, ({ targets, scores, pairs }) => [
      targets,
      scores,
      pairs,
      this.maxima,
    ]);
  }

  async addToScores(leaves: readonly LeafUpdate[]): Promise<void> {
    this.addToRows('scores', leaves);
  }

  async aim(leaves: readonly LeafUpdate[]): Promise<void> {
    for (const { pairs } of this.shards) this.send((encoder) => encoder.clearBuffer(pairs));
    this.addToRows('pairs', leaves);
  }

  measureLoss(stepSize?: number): Promise<LossTotals> {
    return this.collect(() => measureLoss(this.task.objective.loss, this.rowTensors(), stepSize));
  }

  read(what: 'scores' | 'direction'): Promise<Float32Array> {
    return this.collect(() => readRows(this.rowTensors(), what));
  }

  async setTargets(targets: Float32Array): Promise<void> {
    for (const { start, rows, targets: buffer } of this.shards)
      this.buffers.write(buffer, sliceColumns(targets, this.task.table.rows, start, start + rows));
  }

  async setWeights(weights: Float32Array): Promise<void> {
    for (const { start, rows, weights: buffer } of this.shards)
      this.buffers.write(buffer, weights.subarray(start, start + rows));
  }

  createReweigher(): Reweigher {
    this.reweigher = new TensorReweigher(this.rowTensors());
    // tfjs must not still hold commands that read these buffers when they are destroyed.
    this.gpu.flushTensors();
    return this.reweigher;
  }

  dispose(): void {
    this.reweigher?.dispose();
    this.buffers.dispose();
  }

  /** Submits work without waiting for it. */
  private send(record: (encoder: GPUCommandEncoder) => void): void {
    const check = this.gpu.watch(() => this.gpu.submit(record));
    check.catch(() => {});
    this.unchecked.push(check);
  }

  private receive(record: Parameters<Buffers['read']>[0]): Promise<Uint32Array> {
    return this.collect(() => this.buffers.read(record));
  }

  /** Waits for a readback, and for the checks on all that was sent before it. */
  private async collect<Result>(read: () => Promise<Result>): Promise<Result> {
    this.checkBackend();
    const result = this.gpu.watch(read);
    await Promise.allSettled([result]);
    await Promise.all(this.unchecked.splice(0));
    return result;
  }

  private rowTensors(): RowTensors[] {
    const { gpu } = this;
    return this.shards.map((shard) => ({
      view: (name) => viewAsTensor(shard, name),
      restart: (next) =>
        this.send((encoder) => {
          encoder.copyBufferToBuffer(gpu.bufferOf(next), 0, shard.weights, 0, shard.weights.size);
          encoder.clearBuffer(shard.scores);
          gpu.flushTensors();
        }),
    }));
  }

  private addToRows(target: 'scores' | 'pairs', leaves: readonly LeafUpdate[]): void {
    for (const span of spans(leaves.length, MAX_LEAF_JOBS)) {
      const batch = leaves.slice(...span);
      this.send((encoder) => {
        const values = this.buffers.send(
          'values',
          Float32Array.from(batch.flatMap((leaf) => leaf.values)),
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
      this.send((encoder) => {
        shard.ranges = this.buffers.create('ranges', 16 * id);
        encoder.copyBufferToBuffer(old, 0, shard.ranges, 0, old.size);
      });
      this.buffers.destroy(old);
    }
  }

  private sendJobs(
    label: string,
    jobs: readonly RowJob[],
    wantedGroups: number,
  ): { jobs: GPUBufferBinding; groups: number } {
    const { words, groups } = encodeRowJobs(jobs, this.shards.length, wantedGroups);
    return { jobs: this.buffers.send(label, words), groups };
  }

  private visitLeaves(
    encoder: GPUCommandEncoder,
    shader: Shader,
    list: readonly RowJob[],
    own: (shard: Shard) => Binding[],
  ): void {
    const { jobs, groups } = this.sendJobs('leaves', list, WANTED_GROUPS);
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
    const { jobs, groups } = this.sendJobs('partitions', list, WANTED_GROUPS);
    for (const { fit, ranges, bins, order } of this.shards) {
      this.gpu.dispatch(encoder, openChildren, [fit, jobs, ranges], Math.ceil(list.length / LANES));
      this.gpu.dispatch(encoder, partition, [fit, jobs, ranges, bins, order], groups);
    }
  }

  private search(
    encoder: GPUCommandEncoder,
    builds: readonly Build[],
  ): { buffer: GPUBuffer; size: number } {
    const { gpu, buffers, histograms, maxima } = this;
    const { leafWidth, table } = this.task;
    const features = table.features.length;
    const count = searchNodes(builds).length;
    const encoded = encodeSearchNodes(builds, features);
    const common = [this.shards[0].fit, buffers.send('nodes', encoded.nodes), histograms];

    gpu.dispatch(encoder, clearHistograms, common, features, count);
    const across = leafWidth * Math.ceil(features / this.featuresPerGroup);
    const list = builds.map(({ built }) => ({ node: built, fields: [built.slot] }));
    const { jobs, groups } = this.sendJobs('builds', list, Math.ceil(WANTED_GROUPS / across));
    for (const { fit, ranges, bins, order, pairs } of this.shards) {
      const bindings = [fit, jobs, ranges, bins, order, pairs, maxima, histograms];
      gpu.dispatch(encoder, this.histogramShader, bindings, across, groups);
    }
    if (count > builds.length) gpu.dispatch(encoder, subtractSiblings, common, features, count);

    const allowed = buffers.send('allowed', encoded.allowed);
    const candidates = buffers.reuse('candidates', 4 * count * features * CANDIDATE_WORDS);
    const results = buffers.reuse('results', 4 * count * resultWords(leafWidth));
    gpu.dispatch(
      encoder,
      searchSplits,
      [...common, maxima, this.kinds, allowed, candidates, this.binPlaces],
      features,
      count,
    );
    gpu.dispatch(encoder, describeSplits, [...common, maxima, candidates, results], count);
    return results;
  }
}

/** `shardBytes` caps a shard's largest buffer; by default the device's limit does. */
export async function createTrainer(task: TrainingTask, shardBytes?: number): Promise<Trainer> {
  const gpu = Gpu.active();
  const buffers = new Buffers(gpu);
  try {
    return await gpu.watch(
      () => new WebGpuTrainer(gpu, buffers, task, shardBytes ?? gpu.bindingBytes),
    );
  } catch (error) {
    buffers.dispose();
    throw error;
  }
}
