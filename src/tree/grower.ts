import { spans } from '../core/math.js';
import { checkpoint } from '../core/pause.js';
import { withEveryBin } from './assemble.js';
import { childBounds, constrainedGain } from './constraints.js';
import {
  ALL_ROWS,
  type Bounds,
  type Build,
  isConstrained,
  type Partition,
  type RowSample,
  type Split,
  type Sums,
  searchNodes,
  type Trainer,
  type TrainingTask,
  treesPerRound,
  UNBOUNDED,
} from './contract.js';
import { Frontier } from './frontier.js';
import { addSums, type GrowingNode, NO_SLOT, splitGain } from './growing-node.js';
import { HistogramPool } from './histogram-pool.js';

export interface GrowthPolicy {
  readonly maxDepth: number;
  readonly sample?: RowSample;
  /** Whether the node's best split, whose gain it holds, is worth making. */
  accepts(node: GrowingNode): boolean;
  /** The features that may split a node, as in `SearchNode.features`. */
  features?(node: GrowingNode): Uint8Array;
  /** Those to try once more if none of them can. */
  moreFeatures?(node: GrowingNode): Uint8Array | undefined;
}

interface GrowingTree {
  readonly frontier: Frontier;
  leaves: number;
}

interface Expansion {
  readonly node: GrowingNode;
  readonly split: Split;
  /** Whether it would be the tree's last split, so that its children need no search. */
  readonly last: boolean;
}

function childPath(path: number, side: number): number {
  const mixed = Math.imul(path ^ (path >>> 15), 0x2c1b3c6d) + side + 1;
  return Math.imul(mixed ^ (mixed >>> 13), 0x297a2d39) >>> 0;
}

/** Grows one round's trees best first. The trees do not depend on how expansions are batched. */
class Grower {
  private readonly trainer: Trainer;
  private readonly task: TrainingTask;
  private readonly policy: GrowthPolicy;
  private readonly pool: HistogramPool;
  private nextId = 0;

  constructor(trainer: Trainer, task: TrainingTask, policy: GrowthPolicy) {
    this.trainer = trainer;
    this.task = task;
    this.policy = policy;
    this.pool = new HistogramPool(trainer.slots);
  }

  async grow(signal?: AbortSignal): Promise<GrowingNode[]> {
    const unknown: Sums = { count: this.task.table.rows, hessian: 0, gradients: [] };
    const roots = Array.from({ length: treesPerRound(this.task) }, (_, tree) =>
      this.createNode(tree, 1, unknown, UNBOUNDED),
    );
    for (const span of spans(roots.length, this.trainer.slots)) {
      const nodes = roots.slice(...span);
      const builds = nodes.map((node) => ({ built: this.prepare(node, this.pool.acquire()) }));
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

  /** Advances best-first order until it reaches a node that the engine has not expanded. */
  private keepKnownSplits(tree: GrowingTree): void {
    const { frontier } = tree;
    for (; tree.leaves < this.task.maxLeaves && frontier.best?.children; tree.leaves++) {
      frontier.best.kept = true;
      frontier.splitBest();
    }
  }

  /** The next leaves that the order would reach if no unseen child were better. */
  private chooseExpansions(tree: GrowingTree, batch: Expansion[]): void {
    const { lookahead, slots } = this.trainer;
    const { maxLeaves } = this.task;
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

  private async expand(batch: readonly Expansion[]): Promise<void> {
    const { pool } = this;
    // Taken first, so that making room for one expansion cannot evict the parent of another.
    const parentSlots = batch.map(({ node }) => pool.take(node));
    const partitions: Partition[] = [];
    const builds: Build<GrowingNode>[] = [];
    for (const [index, { node: parent, split, last }] of batch.entries()) {
      const { tree, path } = parent;
      const bounds = childBounds(split, parent.bounds, this.task);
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

  private canSplit({ depth, count }: GrowingNode): boolean {
    return depth < this.policy.maxDepth && count >= 2 * this.task.rules.minSamplesLeaf;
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
    return {
      id,
      tree,
      depth,
      path,
      parent,
      count: sums.count,
      sums,
      bounds,
      slot: NO_SLOT,
      gain: 0,
      kept: false,
    };
  }

  private prepare(node: GrowingNode, slot: number): GrowingNode {
    node.slot = slot;
    node.features = this.policy.features?.(node);
    return node;
  }

  private async search(
    partitions: readonly Partition[],
    builds: readonly Build<GrowingNode>[],
    isRetry = false,
  ): Promise<void> {
    const splits = await this.trainer.step(partitions, builds);
    const retries: Build<GrowingNode>[] = [];
    for (const [index, node] of searchNodes(builds).entries()) {
      const split = splits[index];
      if (!node.parent) node.sums = addSums(split.left, split.right);
      const more =
        split.feature < 0 && !isRetry && this.canSplit(node) && this.policy.moreFeatures?.(node);
      if (more) {
        node.features = more;
        retries.push({ built: node });
      } else this.record(node, split);
    }
    if (retries.length > 0) await this.search([], retries, true);
  }

  private record(node: GrowingNode, split: Split): void {
    if (split.feature >= 0) {
      const { rules } = this.task;
      node.gain = isConstrained(this.task)
        ? constrainedGain(split, rules, node.bounds)
        : splitGain(split, rules.l2);
      // Rows outside a sample must go where the finished tree will send them.
      if (this.policy.accepts(node))
        node.split = this.policy.sample ? withEveryBin(split, this.task) : split;
    }
    if (node.split) this.pool.park(node);
    else this.pool.release(this.pool.take(node));
  }
}

/** Fits a round's trees to the gradients at the trainer's current scores, and returns their roots. */
export async function growTrees(
  trainer: Trainer,
  task: TrainingTask,
  policy: GrowthPolicy,
  signal?: AbortSignal,
): Promise<GrowingNode[]> {
  await trainer.beginRound(policy.sample ?? ALL_ROWS);
  return new Grower(trainer, task, policy).grow(signal);
}
