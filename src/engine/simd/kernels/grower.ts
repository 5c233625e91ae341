// Best-first growth (Shi, 2007), by the rules of src/tree/grower.ts. The host calls `advanceRound` on one
// thread, runs the job that it asks for on all of them, and calls it again, until the round is finished.
import { entryAt, offer, splitBest } from './frontier';
import {
  canSplit,
  consider,
  createChildren,
  createRoot,
  needsRetry,
  sumRoot,
} from './grower-nodes';
import { finishBytes, writeRecords, writeWeights } from './grower-records';
import {
  acquireSlot,
  allocate,
  Build,
  childOf,
  countOf,
  detachSlot,
  Expansion,
  Grower,
  GrowingNode,
  GrowingTree,
  NO_SLOT,
  nodeAt,
  releaseSlot,
  treeAt,
} from './grower-state';
import { planHistograms, planPartitions, planSearches, stepBytes } from './grower-tasks';
import { SearchedNode } from './search';
import { element, TaskList } from './training';

// The requests to the host, which has their list in the same order. For MORE_MEMORY, `tasks` is in KiB.
const FINISHED: u32 = 0;
const MORE_MEMORY: u32 = 1;
const PARTITION: u32 = 2;
const BUILD_HISTOGRAM: u32 = 3;
const SEARCH_SPLITS: u32 = 4;
const DESCRIBE_SPLIT: u32 = 5;
const SUM_WEIGHTS: u32 = 6;
const SUM_OVER_RANKS: u32 = 7;

// The phases, each named for what it does next.
const START: u32 = 0;
const CHOOSE: u32 = 1;
const EXPAND: u32 = 2;
const PLACE_CHILDREN: u32 = 3;
const BUILD: u32 = 4;
const SEARCH: u32 = 5;
const DESCRIBE: u32 = 6;
const CONSIDER: u32 = 7;
const FINISH: u32 = 8;
const WEIGH: u32 = 9;
const REDUCE: u32 = 10;

/** Sets the phase to take up at, and asks the host for something. Returns false if there are no tasks. */
function ask(grower: Grower, next: u32, request: u32, tasks: u32): bool {
  grower.phase = next;
  grower.request = request;
  grower.tasks = tasks;
  return tasks > 0;
}

/** Asks for memory if the arena has fewer than `bytes` left, and then comes back to the same phase. */
function lacksRoom(grower: Grower, bytes: u64): bool {
  if (<u64>grower.top + bytes <= <u64>grower.limit) return false;
  return ask(grower, grower.phase, MORE_MEMORY, <u32>(bytes >> 10) + 1);
}

function addBuild(grower: Grower, built: GrowingNode, slot: u32, derived: usize): void {
  const build = element<Build>(grower.builds, grower.buildCount++);
  built.slot = slot;
  build.built = built;
  build.derived = derived;
}

function start(grower: Grower): void {
  grower.freeSlotCount = 0;
  grower.usedSlots = 0;
  grower.rootsStarted = 0;
  grower.buildCount = 0;
  grower.isRetry = 0;
  for (let index: u32 = 0; index < grower.trees; index++) {
    const tree = treeAt(grower, index);
    tree.root = createRoot(grower, index);
    tree.leaves = 1;
    tree.frontierSize = 0;
  }
  grower.nodesEnd = grower.top;
}

/** Follows best-first order until it reaches a node that has not been expanded. */
function keepKnownSplits(grower: Grower, tree: GrowingTree): void {
  for (; tree.leaves < grower.maxLeaves && tree.frontierSize > 0; tree.leaves++) {
    const best = entryAt(tree.frontier, 0);
    if (!best.left) return;
    best.isKept = 1;
    tree.frontierSize = splitBest(grower, tree.frontier, tree.frontierSize);
  }
}

/** Adds to the step the next leaves that the order would reach if no unseen child were better. */
function chooseExpansions(grower: Grower, tree: GrowingTree): void {
  const reach = max<u32>(<u32>(grower.lookahead * <f64>(grower.maxLeaves - tree.leaves)), 1);
  const end = min(tree.leaves + reach, grower.maxLeaves);
  const heap = reach > 1 ? grower.spareFrontier : tree.frontier;
  let size = tree.frontierSize;
  if (reach > 1) memory.copy(heap, tree.frontier, size << 2);
  for (let leaves = tree.leaves; leaves < end && size > 0; leaves++) {
    if ((grower.expansionCount + 1) << 1 > grower.slots) return;
    const node = entryAt(heap, 0);
    if (!node.left) {
      const expansion = element<Expansion>(grower.expansions, grower.expansionCount++);
      expansion.node = node;
      expansion.isLast = u32(leaves + 1 === grower.maxLeaves);
    }
    if (reach > 1) size = splitBest(grower, heap, size);
  }
}

/** Chooses the next step's work: roots until all are searched, and then expansions. Returns its first phase. */
function choose(grower: Grower): u32 {
  grower.top = grower.nodesEnd;
  while (grower.rootsStarted < grower.trees && grower.buildCount < grower.slots)
    addBuild(grower, treeAt(grower, grower.rootsStarted++).root, acquireSlot(grower), 0);
  if (grower.buildCount > 0) return BUILD;
  grower.expansionCount = 0;
  for (let index: u32 = 0; index < grower.trees; index++) {
    keepKnownSplits(grower, treeAt(grower, index));
    chooseExpansions(grower, treeAt(grower, index));
  }
  return grower.expansionCount > 0 ? EXPAND : FINISH;
}

/** The smaller child's histogram is built, and the larger's is the parent's less that one (Ke et al., 2017). */
function addChildBuilds(grower: Grower, expansion: Expansion): void {
  const left = childOf(grower, expansion.node, 0);
  const right = childOf(grower, expansion.node, 1);
  left.end = load<usize>(expansion.cursors);
  right.begin = left.end;
  const leftIsSmaller = countOf(left) <= countOf(right);
  const small = leftIsSmaller ? left : right;
  const large = leftIsSmaller ? right : left;
  if (expansion.isLast || !canSplit(grower, large)) releaseSlot(grower, expansion.slot);
  else if (expansion.slot !== NO_SLOT) {
    large.slot = expansion.slot;
    addBuild(grower, small, acquireSlot(grower), changetype<usize>(large));
  } else {
    addBuild(grower, small, acquireSlot(grower), 0);
    addBuild(grower, large, acquireSlot(grower), 0);
  }
}

function expand(grower: Grower): void {
  for (let index: u32 = 0; index < grower.expansionCount; index++) {
    const expansion = element<Expansion>(grower.expansions, index);
    // The parents' slots are all taken before any child's, so that no expansion evicts the parent of another.
    expansion.slot = detachSlot(grower, expansion.node);
    createChildren(grower, expansion.node);
  }
  grower.nodesEnd = grower.top;
}

/** Takes in the step's splits. The nodes that must try all their tree's features become the next builds. */
function considerSplits(grower: Grower): void {
  grower.buildCount = 0;
  for (let index: u32 = 0; index < grower.searchedCount; index++) {
    const searched = element<SearchedNode>(grower.search.nodes, index);
    const node = nodeAt(searched.owner);
    if (!node.parent) sumRoot(grower, node);
    if (searched.feature < 0 && needsRetry(grower, node)) {
      addBuild(grower, node, node.slot, 0);
      continue;
    }
    consider(grower, node, searched);
    const tree = treeAt(grower, node.tree);
    if (!node.parent) tree.frontierSize = offer(tree.frontier, 0, node);
  }
  grower.isRetry = u32(grower.buildCount > 0);
  grower.top = grower.nodesEnd;
}

function finish(grower: Grower): bool {
  const first = changetype<usize>(treeAt(grower, 0).root);
  if (lacksRoom(grower, finishBytes(grower, first))) return true;
  writeRecords(grower, first);
  const job = changetype<TaskList>(allocate(grower, offsetof<TaskList>()));
  job.training = grower.training;
  job.tasks = grower.parts;
  grower.job = changetype<usize>(job);
  return ask(grower, WEIGH, SUM_WEIGHTS, grower.sumsWeights ? grower.partCount : 0);
}

/** Runs one phase, and returns whether the host has something to do. */
function runPhase(grower: Grower): bool {
  switch (grower.phase) {
    case START:
      if (lacksRoom(grower, stepBytes(grower, grower.trees))) return true;
      start(grower);
      grower.phase = CHOOSE;
      return false;
    case CHOOSE:
      grower.phase = choose(grower);
      return false;
    case EXPAND:
      if (lacksRoom(grower, stepBytes(grower, grower.expansionCount))) return true;
      expand(grower);
      return ask(grower, PLACE_CHILDREN, PARTITION, planPartitions(grower));
    case PLACE_CHILDREN:
      for (let index: u32 = 0; index < grower.expansionCount; index++)
        addChildBuilds(grower, element<Expansion>(grower.expansions, index));
      grower.phase = grower.buildCount > 0 ? BUILD : CHOOSE;
      return false;
    case BUILD:
      if (lacksRoom(grower, stepBytes(grower, grower.buildCount))) return true;
      return ask(grower, REDUCE, BUILD_HISTOGRAM, planHistograms(grower));
    case REDUCE:
      return ask(grower, SEARCH, SUM_OVER_RANKS, grower.isShared);
    case SEARCH:
      return ask(grower, DESCRIBE, SEARCH_SPLITS, planSearches(grower));
    case DESCRIBE:
      return ask(grower, CONSIDER, DESCRIBE_SPLIT, grower.searchedCount);
    case CONSIDER:
      considerSplits(grower);
      grower.phase = grower.isRetry ? BUILD : CHOOSE;
      return false;
    case FINISH:
      return finish(grower);
    default:
      if (grower.sumsWeights) writeWeights(grower);
      return ask(grower, START, FINISHED, 1);
  }
}

/** Works until there is a `request` for the host. */
export function advanceRound(grower: Grower, _task: u32, _thread: u32): void {
  while (!runPhase(grower));
}
