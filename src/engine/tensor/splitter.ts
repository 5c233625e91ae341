import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError } from '../../core/errors.js';
import { spans } from '../../core/math.js';
import { checkpoint } from '../../core/pause.js';
import type { Derivatives } from '../../loss/loss.js';
import {
  GRID_POINTS,
  type LossTotals,
  type ResidualGrid,
  type Reweighter,
  type RowSample,
  type Trainer,
  type TrainingTask,
  treesPerRound,
} from '../../tree/contract.js';
import { GrowerTrainer } from '../../tree/grower-trainer.js';
import { priorityOf } from '../../tree/node-features.js';
import type {
  LeafUpdate,
  Node,
  Partition,
  SearchNode,
  Split,
  Splitter,
} from '../../tree/splitter.js';
import { pinBackend } from '../backend.js';
import { download, unlessLost } from '../device-health.js';
import { TensorReweighter } from '../reweighter.js';
import { measureLoss, readRows } from '../row-tensors.js';
import { repairShaderCache } from '../shader-cache.js';
import { type HistogramLayout, layOutHistogram } from './histogram-layout.js';
import { ELEMENTS_PER_OP, MAX_INDEX, paddedLength } from './ops.js';
import { readSplit, searchBlock } from './search.js';
import { Shard } from './shard.js';

/** Repeats the first node in front of `nodes`, up to `paddedLength`. Only its last place counts. */
function padded(nodes: readonly SearchNode[], least?: number): SearchNode[] {
  const copies = paddedLength(nodes.length, least) - nodes.length;
  return [...new Array<SearchNode>(copies).fill(nodes[0]), ...nodes];
}

/**
 * A splitter in tfjs ops. An op visits every row whichever nodes it is for, so both siblings'
 * histograms are built from their rows: subtraction would save nothing, and would lose float32
 * digits. No histogram outlives a step.
 */
export class TensorSplitter implements Splitter {
  readonly nodesPerStep: number;
  private readonly task: TrainingTask;
  private readonly layout: HistogramLayout;
  private readonly shards: Shard[] = [];
  private readonly checkBackend = pinBackend();
  private nodeCount = 0;
  private reweighter?: TensorReweighter;

  constructor(task: TrainingTask, elementsPerOp = ELEMENTS_PER_OP) {
    const { table, objective } = task;
    repairShaderCache();
    this.task = task;
    this.layout = layOutHistogram(table);
    const perNode = this.layout.cells * (task.leafWidth + 2);
    if (2 * perNode > MAX_INDEX) {
      throw new EnsembleError(
        'LIMIT_EXCEEDED',
        `A histogram would have ${perNode} sums, but the tensor engine's limit is ` +
          `${MAX_INDEX / 2}. Lower maxBins, or use another engine.`,
      );
    }
    this.nodesPerStep = Math.max(Math.floor(ELEMENTS_PER_OP / perNode), 2);
    const perRow = Math.max(table.features.length, objective.initialScores.length);
    try {
      for (const span of spans(table.rows, Math.ceil(elementsPerOp / perRow))) {
        this.shards.push(new Shard(task, this.layout, ...span));
      }
    } catch (error) {
      this.dispose();
      throw error;
    }
  }

  async beginRound(sample: RowSample, given?: Derivatives): Promise<void> {
    this.nodeCount = treesPerRound(this.task);
    await this.eachShard((shard) => shard.beginRound(sample, given));
  }

  async step(partitions: readonly Partition[], nodes: readonly SearchNode[]): Promise<Split[]> {
    this.nodeCount += 2 * partitions.length;
    if (partitions.length > 0)
      await this.eachShard((shard) => shard.partition(partitions, this.tableLength));
    if (nodes.length === 0) return [];

    const byTree = new Map<number, SearchNode[]>();
    for (const node of nodes) if (!byTree.get(node.tree)?.push(node)) byTree.set(node.tree, [node]);
    const groups = [...byTree.values()].map((group) => padded(group));
    const histograms = await this.sumShards((shard) =>
      tf.concat(
        groups.map((group) => shard.histograms(group, this.tableLength)),
        1,
      ),
    );
    const splits = await this.search(histograms, groups.flat());
    return nodes.flatMap((node) => splits.get(node) ?? []);
  }

  async sumWeights(nodes: readonly Node[]): Promise<number[]> {
    const total = await this.sumShards((shard) => shard.sumWeights(this.tableLength));
    const weights = await download(total);
    return nodes.map(({ id }) => weights[id]);
  }

  async histogramResiduals(grids: readonly ResidualGrid<Node>[]): Promise<Float64Array[]> {
    const total = await this.sumShards((shard) =>
      shard.histogramResiduals(grids, this.tableLength),
    );
    const masses = Float64Array.from(await download(total));
    return spans(masses.length, GRID_POINTS).map((span) => masses.subarray(...span));
  }

  addToScores(leaves: readonly LeafUpdate[]): Promise<void> {
    const table = this.valuesByNode(leaves);
    return this.eachShard((shard) => shard.addToScores(table));
  }

  setSearchDirection(leaves: readonly LeafUpdate[]): Promise<void> {
    const table = this.valuesByNode(leaves);
    return this.eachShard((shard) => shard.setSearchDirection(table));
  }

  async measureLoss(stepSize?: number): Promise<LossTotals> {
    this.checkBackend();
    return unlessLost(measureLoss(this.task.objective.loss, this.shards, stepSize));
  }

  async read(what: 'scores' | 'direction'): Promise<Float32Array> {
    this.checkBackend();
    return unlessLost(readRows(this.shards, what));
  }

  setWeights(weights: Float32Array): Promise<void> {
    return this.eachShard((shard) => shard.setWeights(weights));
  }

  createReweighter(): Reweighter {
    const reweighter = new TensorReweighter(this.shards);
    this.reweighter = reweighter;
    return {
      measure: () => unlessLost(reweighter.measure()),
      reweight: (rate) => reweighter.reweight(rate),
    };
  }

  dispose(): void {
    this.reweighter?.dispose();
    for (const shard of this.shards) shard.dispose();
  }

  /** The length of a table with an entry for each node. */
  private get tableLength(): number {
    return paddedLength(this.nodeCount, 64);
  }

  private valuesByNode(leaves: readonly LeafUpdate[]): Float32Array {
    const { leafWidth } = this.task;
    const table = new Float32Array(this.tableLength * leafWidth);
    for (const { node, values } of leaves) table.set(values, node.id * leafWidth);
    return table;
  }

  private async eachShard(work: (shard: Shard) => void): Promise<void> {
    for (const shard of this.shards) {
      await checkpoint();
      this.checkBackend();
      work(shard);
    }
  }

  private async sumShards(term: (shard: Shard) => tf.Tensor): Promise<tf.Tensor> {
    let total: tf.Tensor = tf.scalar(0);
    try {
      await this.eachShard((shard) => {
        const before = total;
        total = tf.tidy(() => tf.add(before, term(shard)));
        before.dispose();
      });
      return total;
    } catch (error) {
      total.dispose();
      throw error;
    }
  }

  /** Returns each node's best split among all the feature blocks, and disposes `histograms`. */
  private async search(
    histograms: tf.Tensor,
    built: readonly SearchNode[],
  ): Promise<Map<SearchNode, Split>> {
    const { blocks } = this.layout;
    // A search compiles some 200 shaders for each number of nodes, so the first levels share one.
    const nodes = padded(built, this.nodesPerStep < 4 ? 1 : 4);
    const copies = nodes.length - built.length;
    const tensors = [histograms];
    try {
      const search = (): tf.Tensor[] => {
        const gaps = [0, copies, 0].map((before): [number, number] => [before, 0]);
        const all = copies > 0 ? tf.pad(histograms, gaps) : histograms;
        return blocks.map((block) => searchBlock(all, block, nodes, this.task));
      };
      tensors.push(...tf.tidy(search));
      const results = await Promise.all(tensors.slice(1).map(download));
      return new Map(
        nodes.map((node, index) => {
          const priority = ({ feature }: Split): number =>
            priorityOf(node.features?.[feature] ?? 0);
          const [best] = results
            .map((rows, block) => {
              const width = rows.length / nodes.length;
              return readSplit(rows.subarray(index * width, (index + 1) * width), blocks[block]);
            })
            .sort(
              (a, b) =>
                b.score - a.score ||
                priority(b.split) - priority(a.split) ||
                a.split.feature - b.split.feature,
            );
          return [node, best.split];
        }),
      );
    } finally {
      tf.dispose(tensors);
    }
  }
}

export function createTrainer(task: TrainingTask): Trainer {
  return new GrowerTrainer(new TensorSplitter(task), task);
}
