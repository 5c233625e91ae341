// Best-first growth (Shi, 2007; "leaf-wise" in Ke et al., 2017): a tree always splits its leaf of
// highest gain. This is the `tensor` engine's grower, and the reference for the other engines' kernels.
//
// To need few steps, the grower also expands the leaves that this order would reach if no unseen child
// were better. It keeps only the splits that the order does reach, so speculation never changes a tree.
import { spans } from '../core/math.js';
import { checkpoint } from '../core/pause.js';
import { BINS, binCount, MISSING_BIN } from '../data/bins.js';
import { addBin, BIN_SET_WORDS, hasBin, highestBin, lowestValueBin } from './bin-set.js';
import type { RoundDraw, TrainingTask } from './contract.js';
import { Frontier } from './frontier.js';
import {
  addSums,
  type Bounds,
  DOUBTFUL_GAIN,
  gainOf,
  newtonStep,
  type Sums,
  UNBOUNDED,
} from './gain.js';
import { type GrowingNode, NO_SLOT } from './growing-node.js';
import { HistogramPool } from './histogram-pool.js';
import { divideBounds, splitDirection } from './monotone.js';
import { childPath, drawNodeFeatures, ROOT_PATH } from './node-features.js';
import { createPurityTest } from './purity.js';
import { type Build, type Partition, type Split, type Splitter, searchNodes } from './splitter.js';

interface GrowingTree {
  readonly frontier: Frontier;
  leaves: number;
}

interface Expansion {
  readonly node: GrowingNode;
  readonly split: Split;
  /** Whether this would be the tree's last split, so that the children need no search. */
  readonly last: boolean;
}

/**
 * Gives the empty bins their sides, so that rows outside the round's sample go where the finished tree
 * will send them. Under row weights, the side with more hessian counts as the heavier.
 */
function withEveryBin(split: Split, { table, weights }: TrainingTask): Split {
  const { left, right } = split;
  const feature = table.features[split.feature];
  const leftIsHeavier = weights ? left.hessian >= right.hessian : left.count >= right.count;
  const firstRight = lowestValueBin(split.rightBins);
  const cutAfter = firstRight === BINS ? BINS : (highestBin(split.leftBins) + firstRight - 1) >> 1;
  const [leftBins, rightBins] = [0, 1].map(() => new Uint32Array(BIN_SET_WORDS));
  for (let bin = 0; bin < binCount(feature); bin++) {
    const byWeight =
      hasBin(split.leftBins, bin) || (leftIsHeavier && !hasBin(split.rightBins, bin));
    const isLeft = feature.categorical || bin === MISSING_BIN ? byWeight : bin <= cutAfter;
    addBin(isLeft ? leftBins : rightBins, bin);
  }
  return { ...split, leftBins, rightBins };
}

/** Grows the trees of one round, which share the splitter's steps. */
export class Grower {
  private readonly splitter: Splitter;
  private readonly task: TrainingTask;
  private readonly draw: RoundDraw;
  private readonly pool: HistogramPool;
  private readonly isPure: (node: GrowingNode) => boolean;
  private nextId = 0;

  constructor(splitter: Splitter, task: TrainingTask, draw: RoundDraw) {
    this.splitter = splitter;
    this.task = task;
    this.draw = draw;
    this.pool = new HistogramPool(splitter.slots);
    this.isPure = createPurityTest(task, draw.weights);
  }

  /** Returns the roots. Call it after `Splitter.beginRound`. */
  async grow(signal?: AbortSignal): Promise<GrowingNode[]> {
    const unknown: Sums = { count: this.task.table.rows, hessian: 0, gradients: [] };
    const roots = this.draw.trees.map((_, tree) =>
      this.createNode(tree, ROOT_PATH, unknown, UNBOUNDED),
    );
    for (const span of spans(roots.length, this.splitter.slots)) {
      const nodes = roots.slice(...span);
      const builds = nodes.map((node) => ({
        built: this.prepare(node, this.pool.acquire()),
      }));
      await this.search([], builds);
    }
    const trees = roots.map((root): GrowingTree => {
      const frontier = new Frontier();
      frontier.offer(root);
      return { frontier, leaves: 1 };
    });
    for (;;) {
      await checkpoint(signal);
      const batch: Expansion[] = [];
      for (const tree of trees) {
        this.keepKnownSplits(tree);
        this.chooseExpansions(tree, batch);
      }
      if (batch.length === 0) return roots;
      await this.expand(batch);
    }
  }

  /** Follows best-first order until it reaches a node that has not been expanded. */
  private keepKnownSplits(tree: GrowingTree): void {
    const { frontier } = tree;
    for (; tree.leaves < this.task.policy.maxLeaves && frontier.best?.children; tree.leaves++) {
      frontier.best.kept = true;
      frontier.splitBest();
    }
  }

  /** Adds to the batch the next leaves that the order would reach if no unseen child were better. */
  private chooseExpansions(tree: GrowingTree, batch: Expansion[]): void {
    const { lookahead, slots } = this.splitter;
    const { maxLeaves } = this.task.policy;
    const reach = Math.max(Math.floor(lookahead * (maxLeaves - tree.leaves)), 1);
    const end = Math.min(tree.leaves + reach, maxLeaves);
    const frontier = reach > 1 ? tree.frontier.copy() : tree.frontier;
    for (let leaves = tree.leaves; leaves < end && 2 * batch.length + 2 <= slots; leaves++) {
      const node = frontier.best;
      if (!node?.split) return;
      if (!node.children) batch.push({ node, split: node.split, last: leaves + 1 === maxLeaves });
      if (reach > 1) frontier.splitBest();
    }
  }

  /** Partitions each node. The smaller child's histogram is built, and the larger's is derived. */
  private async expand(batch: readonly Expansion[]): Promise<void> {
    const { pool } = this;
    // The parents' slots are taken first, so that one expansion cannot evict the parent of another.
    const parentSlots = batch.map(({ node }) => pool.take(node));
    const partitions: Partition[] = [];
    const builds: Build<GrowingNode>[] = [];
    for (const [index, { node: parent, split, last }] of batch.entries()) {
      const { tree, path } = parent;
      const bounds = this.childBounds(split, parent.bounds);
      const left = this.createNode(tree, childPath(path, 0), split.left, bounds[0], parent);
      const right = this.createNode(tree, childPath(path, 1), split.right, bounds[1], parent);
      parent.children = [left, right];
      partitions.push({ parent, left, right, feature: split.feature, leftBins: split.leftBins });

      const [small, large] = left.count <= right.count ? [left, right] : [right, left];
      const slot = parentSlots[index];
      if (last || !this.canSplit(large)) {
        pool.release(slot);
        continue;
      }
      const built = this.prepare(small, pool.acquire());
      if (slot !== NO_SLOT) builds.push({ built, derived: this.prepare(large, slot) });
      else builds.push({ built }, { built: this.prepare(large, pool.acquire()) });
    }
    await this.search(partitions, builds);
  }

  /** Every value below a monotone split stays on its side of the midpoint of the children's values. */
  private childBounds({ feature, rightBins, left, right }: Split, bounds: Bounds): Bounds[] {
    const { policy } = this.task;
    if (!policy.monotone) return [bounds, bounds];
    const middle =
      (newtonStep(left, policy.rules, bounds) + newtonStep(right, policy.rules, bounds)) / 2;
    return divideBounds(bounds, splitDirection(policy, feature, rightBins), middle);
  }

  private canSplit({ depth, count }: GrowingNode): boolean {
    const { maxDepth, rules } = this.task.policy;
    return depth < maxDepth && count >= 2 * rules.minSamplesLeaf;
  }

  private createNode(
    tree: number,
    path: number,
    sums: Sums,
    bounds: Bounds,
    parent?: GrowingNode,
  ): GrowingNode {
    const id = this.nextId++;
    const depth = parent ? parent.depth + 1 : 0;
    const { count } = sums;
    return {
      id,
      tree,
      depth,
      path,
      parent,
      count,
      sums,
      bounds,
      slot: NO_SLOT,
      gain: 0,
      kept: false,
    };
  }

  private prepare(
    node: GrowingNode,
    slot: number,
    features = this.task.policy.featuresPerNode,
  ): GrowingNode {
    node.slot = slot;
    node.features = drawNodeFeatures(this.task, this.draw.trees[node.tree], node, features);
    return node;
  }

  private async search(
    partitions: readonly Partition[],
    builds: readonly Build<GrowingNode>[],
    isRetry = false,
  ): Promise<void> {
    const splits = await this.splitter.step(partitions, builds);
    const retries: Build<GrowingNode>[] = [];
    for (const [index, node] of searchNodes(builds).entries()) {
      const split = splits[index];
      if (!node.parent) node.sums = addSums(split.left, split.right);
      if (split.feature < 0 && !isRetry && this.needsRetry(node))
        retries.push({ built: this.prepare(node, node.slot, Infinity) });
      else this.consider(node, split);
    }
    if (retries.length > 0) await this.search([], retries, true);
  }

  private needsRetry(node: GrowingNode): boolean {
    const { retryFeatures, featuresPerNode } = this.task.policy;
    const hasMore = featuresPerNode < this.draw.trees[node.tree].features.length;
    return retryFeatures && hasMore && this.canSplit(node) && !this.isPure(node);
  }

  /** Gives the node its best split if the policy accepts it, and otherwise frees its histogram. */
  private consider(node: GrowingNode, split: Split): void {
    const { policy } = this.task;
    if (split.feature >= 0) {
      node.gain = gainOf(split.left, split.right, policy, node.bounds);
      const isAccepted =
        policy.minGain === 'untilPure'
          ? node.gain > DOUBTFUL_GAIN * node.sums.hessian || !this.isPure(node)
          : node.gain > policy.minGain[node.tree];
      if (isAccepted) node.split = this.draw.sample ? withEveryBin(split, this.task) : split;
    }
    if (node.split) this.pool.park(node);
    else this.pool.release(this.pool.take(node));
  }
}
