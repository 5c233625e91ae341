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
import type { GrowingNode } from './growing-node.js';
import { divideBounds, splitDirection } from './monotone.js';
import { childPath, drawNodeFeatures, ROOT_PATH } from './node-features.js';
import { createPurityTest } from './purity.js';
import type { Partition, Split } from './splitter.js';

/** The part of a `Splitter` that grows trees. */
export interface NodeSplitter {
  readonly nodesPerStep: number;
  /** Whether it draws each node's `count` features itself, since an entry for every feature is too much. */
  readonly drawsFeatures?: boolean;
  step(
    partitions: readonly Partition[],
    nodes: readonly GrowingNode[],
    count: number,
  ): Promise<Split[]>;
  /** Given by a splitter whose rows are on the host. */
  hasOneTarget?(node: GrowingNode, targets: readonly Float64Array[]): boolean;
}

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
  private readonly splitter: NodeSplitter;
  private readonly task: TrainingTask;
  private readonly draw: RoundDraw;
  private readonly isPure: (node: GrowingNode) => boolean;
  private nextId = 0;

  constructor(splitter: NodeSplitter, task: TrainingTask, draw: RoundDraw) {
    this.splitter = splitter;
    this.task = task;
    this.draw = draw;
    const { exactTargets } = task;
    this.isPure =
      splitter.hasOneTarget && exactTargets
        ? (node) => Boolean(splitter.hasOneTarget?.(node, exactTargets))
        : createPurityTest(task, draw.weights);
  }

  /** Returns the roots. Call it after `Splitter.beginRound`. */
  async grow(signal?: AbortSignal): Promise<GrowingNode[]> {
    const unknown: Sums = { count: this.task.table.rows, hessian: 0, gradients: [] };
    const roots = this.draw.trees.map((_, tree) =>
      this.createNode(tree, ROOT_PATH, unknown, UNBOUNDED),
    );
    for (const span of spans(roots.length, this.splitter.nodesPerStep))
      await this.search([], roots.slice(...span));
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
    const { nodesPerStep } = this.splitter;
    const { maxLeaves } = this.task.policy;
    const frontier = tree.frontier.copy();
    for (let leaves = tree.leaves; leaves < maxLeaves; leaves++) {
      const node = frontier.best;
      if (!node?.split || 2 * batch.length + 2 > nodesPerStep) return;
      if (!node.children) batch.push({ node, split: node.split, last: leaves + 1 === maxLeaves });
      frontier.splitBest();
    }
  }

  /** Partitions each node, and searches the children that could still be split. */
  private async expand(batch: readonly Expansion[]): Promise<void> {
    const partitions: Partition[] = [];
    const children: GrowingNode[] = [];
    for (const { node: parent, split, last } of batch) {
      const { tree, path } = parent;
      const bounds = this.childBounds(split, parent.bounds);
      const left = this.createNode(tree, childPath(path, 0), split.left, bounds[0], parent);
      const right = this.createNode(tree, childPath(path, 1), split.right, bounds[1], parent);
      parent.children = [left, right];
      partitions.push({ parent, left, right, feature: split.feature, leftBins: split.leftBins });
      if (!last && (this.canSplit(left) || this.canSplit(right))) children.push(left, right);
    }
    await this.search(partitions, children);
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
      gain: 0,
      kept: false,
    };
  }

  /** A retry searches nodes that their own draw could not split, on all of their tree's features. */
  private async search(
    partitions: readonly Partition[],
    nodes: readonly GrowingNode[],
    isRetry = false,
  ): Promise<void> {
    const { task, draw } = this;
    const count = isRetry ? Infinity : task.policy.featuresPerNode;
    for (const node of this.splitter.drawsFeatures ? [] : nodes)
      node.features = drawNodeFeatures(task, draw.trees[node.tree], node, count);
    const splits = await this.splitter.step(partitions, nodes, count);
    const retries: GrowingNode[] = [];
    for (const [index, node] of nodes.entries()) {
      const split = splits[index];
      if (!node.parent) node.sums = addSums(split.left, split.right);
      if (split.feature >= 0) this.consider(node, split);
      else if (!isRetry && this.needsRetry(node)) retries.push(node);
    }
    if (retries.length > 0) await this.search([], retries, true);
  }

  private needsRetry(node: GrowingNode): boolean {
    const { retryFeatures, featuresPerNode } = this.task.policy;
    const hasMore = featuresPerNode < this.draw.trees[node.tree].features.length;
    return retryFeatures && hasMore && this.canSplit(node) && !this.isPure(node);
  }

  /** Gives the node its best split if the policy accepts it. */
  private consider(node: GrowingNode, split: Split): void {
    const { policy } = this.task;
    node.gain = gainOf(split.left, split.right, policy, node.bounds);
    const isAccepted =
      policy.minGain === 'untilPure'
        ? node.gain > DOUBTFUL_GAIN * node.sums.hessian || !this.isPure(node)
        : node.gain > policy.minGain[node.tree];
    if (isAccepted) node.split = this.draw.sample ? withEveryBin(split, this.task) : split;
  }
}
