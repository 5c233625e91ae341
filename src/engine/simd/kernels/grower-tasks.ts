// Divides one step's partitions, histograms and searches into tasks for the threads.
import { drawFeatures } from './grower-nodes';
import {
  allocate,
  Build,
  divideUp,
  Expansion,
  Grower,
  GrowingNode,
  nodeAt,
  nodeBytes,
  rowsIn,
  sideSumsOf,
  sidesOf,
} from './grower-state';
import { HistogramTask } from './histogram';
import { PartitionTask } from './partition';
import { Candidate } from './scan';
import { SearchedNode, SearchJob } from './search';
import { Cell, element, TaskList } from './training';

const MIN_PARTITION_ROWS: u32 = 2048;
const MAX_PARTITION_ROWS: u32 = 16_384;
/** The most rows and features that one task of the histogram kernel can take. */
const MAX_HISTOGRAM_ROWS: u32 = 65_535;
const MAX_HISTOGRAM_FEATURES: u32 = 32;
/** Clearing and merging a task's cells costs as much as about 1,000 rows. */
const MIN_HISTOGRAM_ROWS: u32 = 4096;
/** A thread gets several tasks only if each has this many rows, which makes that cost negligible. */
const EFFICIENT_HISTOGRAM_ROWS: u64 = 24_576;
const MAX_SEARCH_FEATURES: u32 = 64;
/** A step with more builds than this has enough tasks to even out in any order. */
const MAX_SORTED_BUILDS: u32 = 128;
/** Threads update a partition's cursors and a histogram's lock, so each pair has a cache line to itself. */
const CACHE_LINE: u32 = 64;

/** @inline */
function within(value: u64, low: u32, high: u32): u32 {
  return <u32>min(max(value, <u64>low), <u64>high);
}

/** Several tasks for each thread even out their finishing times. */
/** @inline */
function wantedTasks(grower: Grower): u32 {
  return grower.threads === 1 ? 1 : 4 * grower.threads;
}

/** The most bytes that a step can take from the arena, if it makes or searches this many pairs of nodes. */
export function stepBytes(grower: Grower, pairs: u32): u64 {
  const training = grower.training;
  const nodes = 2 * <u64>pairs;
  const ranges = nodes + (<u64>grower.trees * training.pitch) / MIN_PARTITION_ROWS;
  const groups = max(divideUp(training.features, MAX_HISTOGRAM_FEATURES), grower.threads);
  const perNode = nodeBytes(grower) + training.features * (<u32>offsetof<Candidate>() + 4) + 256;
  const perRange = <u64>training.leafWidth * groups * (offsetof<HistogramTask>() + 4) + 32;
  return nodes * perNode + ranges * perRange + 1024;
}

/** The bytes in each of the fewest nearly equal parts of a node's rows that have at most `maxRows`. */
/** @inline */
export function partBytes(node: GrowingNode, maxRows: u32): u32 {
  return 4 * divideUp(rowsIn(node), max<u32>(divideUp(rowsIn(node), maxRows), 1));
}

/** Lists the tasks that partition the step's expansions, and returns their number. */
export function planPartitions(grower: Grower): u32 {
  const training = grower.training;
  let rows: u64 = 0;
  for (let index: u32 = 0; index < grower.expansionCount; index++)
    rows += rowsIn(element<Expansion>(grower.expansions, index).node);
  const maxRows = within(rows / wantedTasks(grower), MIN_PARTITION_ROWS, MAX_PARTITION_ROWS);
  const cursors = allocate(grower, grower.expansionCount * CACHE_LINE);
  const job = changetype<TaskList>(allocate(grower, offsetof<TaskList>()));
  job.training = training;
  job.tasks = grower.top;
  let count: u32 = 0;
  for (let index: u32 = 0; index < grower.expansionCount; index++) {
    const expansion = element<Expansion>(grower.expansions, index);
    const node = expansion.node;
    // A node's children go to the same place in the other half of `order`.
    const toOtherHalf = node.depth & 1 ? 0 - 4 * training.pitch : 4 * training.pitch;
    expansion.cursors = cursors + index * CACHE_LINE;
    store<usize>(expansion.cursors, node.begin + toOtherHalf);
    store<usize>(expansion.cursors, node.end + toOtherHalf, 4);
    nodeAt(node.left).begin = node.begin + toOtherHalf;
    nodeAt(node.left + nodeBytes(grower)).end = node.end + toOtherHalf;
    const step = partBytes(node, maxRows);
    for (let begin = node.begin; begin < node.end; begin += step) {
      const task = element<PartitionTask>(job.tasks, count++);
      task.begin = begin;
      task.end = min(begin + step, node.end);
      task.feature = node.feature;
      task.leftBins = sidesOf(node);
      task.cursors = expansion.cursors;
    }
  }
  allocate(grower, count * offsetof<PartitionTask>());
  grower.job = changetype<usize>(job);
  return count;
}

/** The longest tasks go first, so that the threads finish together. Ranks must keep one order. */
function sortBuilds(grower: Grower): void {
  if (grower.threads === 1 || grower.isShared || grower.buildCount > MAX_SORTED_BUILDS) return;
  for (let index: u32 = 1; index < grower.buildCount; index++) {
    const build = load<u64>(grower.builds + (index << 3));
    const rows = rowsIn(element<Build>(grower.builds, index).built);
    let at = index;
    for (; at > 0 && rowsIn(element<Build>(grower.builds, at - 1).built) < rows; at--)
      store<u64>(grower.builds + (at << 3), load<u64>(grower.builds + ((at - 1) << 3)));
    store<u64>(grower.builds + (at << 3), build);
  }
}

/** @inline */
function histogramOf(grower: Grower, node: GrowingNode): usize {
  return grower.histograms + node.slot * grower.slotBytes;
}

function addSearchedNode(grower: Grower, node: GrowingNode, sibling: usize): void {
  const searched = element<SearchedNode>(grower.search.nodes, grower.searchedCount++);
  const scales = grower.training.scales + (node.tree << 3);
  // A leaf value is −G/H, so in fixed point it is scaled by the ratio of the two scales.
  const unit = <f64>load<f32>(scales) / <f64>load<f32>(scales, 4);
  searched.owner = changetype<usize>(node);
  searched.tree = node.tree;
  searched.histogram = histogramOf(grower, node);
  searched.sibling = sibling;
  searched.allowed = drawFeatures(grower, node);
  searched.sides = sidesOf(node);
  searched.sums = sideSumsOf(grower, node, 0);
  searched.low = node.low * unit;
  searched.high = node.high * unit;
}

/** Makes the `SearchJob` of the step's builds, with its nodes in their order and no tasks yet. */
function openSearch(grower: Grower): SearchJob {
  const job = changetype<SearchJob>(allocate(grower, offsetof<SearchJob>()));
  job.training = grower.training;
  job.nodes = allocate(grower, 2 * grower.buildCount * offsetof<SearchedNode>());
  grower.search = job;
  grower.searchedCount = 0;
  grower.unsearchedCount = 0;
  for (let index: u32 = 0; index < grower.buildCount; index++) {
    const build = element<Build>(grower.builds, index);
    addSearchedNode(grower, build.built, 0);
    if (build.derived)
      addSearchedNode(grower, nodeAt(build.derived), histogramOf(grower, build.built));
  }
  const candidates = grower.searchedCount * grower.training.features;
  job.candidates = allocate(grower, candidates * offsetof<Candidate>());
  job.unsearched = allocate(grower, grower.searchedCount << 2);
  return job;
}

/** The most rows in a histogram task. Large nodes are divided by rows, which reads each row once. */
function rowsPerHistogram(grower: Grower): u32 {
  const training = grower.training;
  const passes = divideUp(training.features, MAX_HISTOGRAM_FEATURES) * training.leafWidth;
  let work: u64 = 0;
  for (let index: u32 = 0; index < grower.buildCount; index++)
    work += <u64>rowsIn(element<Build>(grower.builds, index).built) * passes;
  const shares = grower.threads * within(work / grower.threads / EFFICIENT_HISTOGRAM_ROWS, 1, 4);
  return within((work + shares - 1) / shares, MIN_HISTOGRAM_ROWS, MAX_HISTOGRAM_ROWS);
}

/** The features in a histogram task. If tasks by rows would leave threads idle, the features are divided too. */
function featuresPerHistogram(grower: Grower, maxRows: u32): u32 {
  const training = grower.training;
  const threads = grower.threads;
  let rowTasks: u32 = 0;
  for (let index: u32 = 0; index < grower.buildCount; index++) {
    const rows = rowsIn(element<Build>(grower.builds, index).built);
    rowTasks += training.leafWidth * divideUp(rows, maxRows);
  }
  const minGroups = rowTasks < 2 * threads && rowTasks % threads !== 0 ? threads : 1;
  const groups = max(divideUp(training.features, MAX_HISTOGRAM_FEATURES), minGroups);
  return 4 * divideUp(training.features, 4 * groups);
}

/**
 * Lists the tasks that build the step's histograms, and returns their number. A task that has a node's
 * cells to itself also searches them. The other nodes are listed in `unsearched`.
 */
export function planHistograms(grower: Grower): u32 {
  const training = grower.training;
  const width = training.leafWidth;
  sortBuilds(grower);
  const job = openSearch(grower);
  const maxRows = rowsPerHistogram(grower);
  const groupSize = featuresPerHistogram(grower, maxRows);
  const lockBytes = 4 * grower.buildCount * width * divideUp(training.features, groupSize);
  let lock = allocate(grower, lockBytes);
  memory.fill(lock, 0, lockBytes);
  job.builds = grower.top;
  let count: u32 = 0;
  let firstNode: u32 = 0;
  for (let index: u32 = 0; index < grower.buildCount; index++) {
    const build = element<Build>(grower.builds, index);
    const node = build.built;
    const step = partBytes(node, maxRows);
    const nextNode = firstNode + (build.derived ? 2 : 1);
    const isWhole = width === 1 && rowsIn(node) <= maxRows && !grower.isShared;
    const endNode = isWhole ? nextNode : firstNode;
    for (let searched = endNode; searched < nextNode; searched++)
      store<u32>(job.unsearched + (grower.unsearchedCount++ << 2), searched);
    for (let column: u32 = 0; column < width; column++) {
      for (let first: u32 = 0; first < training.features; first += groupSize, lock += 4) {
        for (let begin = node.begin; begin < node.end; begin += step) {
          const task = element<HistogramTask>(job.builds, count++);
          task.begin = begin;
          task.end = min(begin + step, node.end);
          task.firstFeature = first;
          task.endFeature = min(first + groupSize, training.features);
          task.pairs = training.pairs + 8 * (node.tree * width + column) * training.pitch;
          task.cells = histogramOf(grower, node) + column * training.cells * offsetof<Cell>();
          task.lock = lock;
          task.firstNode = firstNode;
          task.endNode = endNode;
        }
      }
    }
    firstNode = nextNode;
  }
  allocate(grower, count * offsetof<HistogramTask>());
  grower.job = changetype<usize>(job);
  return count;
}

/** Returns the number of tasks that search the nodes which no histogram task did. */
export function planSearches(grower: Grower): u32 {
  const job = grower.search;
  const features = grower.training.features;
  const share = (<u64>features * grower.unsearchedCount - 1) / wantedTasks(grower) + 1;
  job.featuresPerTask = within(share, 4, MAX_SEARCH_FEATURES);
  job.tasksPerNode = divideUp(features, job.featuresPerTask);
  return grower.unsearchedCount * job.tasksPerNode;
}
