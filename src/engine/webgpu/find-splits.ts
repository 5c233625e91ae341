import { clamp } from '../../core/math.js';
import { BINS } from '../../data/bins.js';
import { type TrainingTask, treesPerRound } from '../../tree/contract.js';
import { type Build, searchNodes } from '../../tree/splitter.js';
import type { Buffers } from './buffers.js';
import type { Gpu, Shader } from './gpu.js';
import { encodeSearchNodes, sendRowJobs, WANTED_GROUPS } from './messages.js';
import { CELL_WORDS } from './shaders/common.js';
import {
  buildHistogram,
  clearHistograms,
  FEATURE_BYTES,
  subtractSiblings,
} from './shaders/histogram.js';
import { CANDIDATE_WORDS, describeSplits, resultWords, searchSplits } from './shaders/search.js';
import type { Shard } from './shard.js';

/** Bytes of histograms to keep. A node whose histogram does not fit has both children built from rows. */
const HISTOGRAM_BUDGET = 2 ** 29;
/** Keeps a dispatch inside the 65,535 workgroups per dimension that all devices allow. */
const MAX_SLOTS = 8192;

/** A fit's histograms, which all shards add to, and the search of them. */
export class SplitFinder {
  readonly slots: number;
  private readonly gpu: Gpu;
  private readonly buffers: Buffers;
  private readonly task: TrainingTask;
  private readonly maxima: GPUBuffer;
  private readonly histograms: GPUBuffer;
  private readonly kinds: GPUBuffer;
  private readonly binPositions: GPUBuffer;
  private readonly featuresPerGroup: number;
  private readonly histogramShader: Shader;

  /** `maxima` holds each tree's largest |gradient| and hessian, which set its fixed-point scales. */
  constructor(gpu: Gpu, buffers: Buffers, task: TrainingTask, maxima: GPUBuffer) {
    const { rows, features } = task.table;
    this.gpu = gpu;
    this.buffers = buffers;
    this.task = task;
    this.maxima = maxima;

    const slotBytes = 4 * task.leafWidth * features.length * CELL_WORDS * BINS;
    const affordable = Math.floor(Math.min(HISTOGRAM_BUDGET, gpu.bindingBytes) / slotBytes);
    // Speculation keeps more nodes open than the finished tree has leaves.
    const useful = 2 * treesPerRound(task) * Math.min(task.policy.maxLeaves, rows);
    this.slots = clamp(Math.min(affordable, useful), 2, MAX_SLOTS);
    this.histograms = buffers.create('the histograms of two nodes', this.slots * slotBytes);
    this.kinds = buffers.upload(
      'kinds',
      Int32Array.from(
        features.flatMap((each, index) => [
          Number(each.categorical),
          task.policy.monotone?.[index] ?? 0,
        ]),
      ),
    );
    this.binPositions = buffers.upload(
      'binPositions',
      task.policy.randomCuts ?? Float32Array.of(0),
    );
    this.featuresPerGroup =
      gpu.device.limits.maxComputeWorkgroupStorageSize >= 8 * FEATURE_BYTES ? 8 : 4;
    this.histogramShader = buildHistogram(this.featuresPerGroup);
  }

  /** Records the builds and the search, and returns where the words for `decodeSplits` will be. */
  search(
    encoder: GPUCommandEncoder,
    shards: readonly Shard[],
    builds: readonly Build[],
  ): { buffer: GPUBuffer; size: number } {
    const { gpu, buffers, histograms, maxima } = this;
    const { leafWidth, table } = this.task;
    const features = table.features.length;
    const count = searchNodes(builds).length;
    const encoded = encodeSearchNodes(builds, features);
    const common = [shards[0].fit, buffers.send('nodes', encoded.nodes), histograms];

    gpu.dispatch(encoder, clearHistograms, common, features, count);
    const across = leafWidth * Math.ceil(features / this.featuresPerGroup);
    const list = builds.map(({ built }) => ({ node: built, fields: [built.slot] }));
    const wanted = Math.ceil(WANTED_GROUPS / across);
    const { jobs, groups } = sendRowJobs(buffers, 'builds', list, shards.length, wanted);
    for (const { fit, ranges, bins, order, pairs } of shards) {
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
      [...common, maxima, this.kinds, allowed, candidates, this.binPositions],
      features,
      count,
    );
    gpu.dispatch(encoder, describeSplits, [...common, maxima, candidates, results, allowed], count);
    return results;
  }
}
