// Divides one step's histograms and split searches into tasks. Only the smaller sibling's histogram is
// built from rows; the larger sibling's is the parent's minus that one (Ke et al., 2017).
import { clamp, mapPacked, roundUp } from '../../core/math.js';
import { BIN_SET_WORDS } from '../../tree/bin-set.js';
import type { Sums } from '../../tree/gain.js';
import type { Build, SearchNode, Split } from '../../tree/splitter.js';
import { LAYOUTS } from './generated-training.js';
import type { Heap } from './heap.js';
import { type Range, rowsIn, splitRange, wantedTasks } from './ranges.js';
import type { ThreadPool } from './thread-pool.js';
import type { TrainingMemory } from './training-memory.js';

/** The most rows and features that one task of the histogram kernel can take. */
const MAX_HISTOGRAM_ROWS = 65_535;
const MAX_HISTOGRAM_FEATURES = 32;
/** Clearing and merging a task's cells costs as much as about 1,000 rows. */
const MIN_HISTOGRAM_ROWS = 4096;
/** A thread gets several tasks only if each has this many rows, which makes that cost negligible. */
const EFFICIENT_HISTOGRAM_ROWS = 24_576;
const MAX_SEARCH_FEATURES = 64;

type HistogramTask = Record<keyof typeof LAYOUTS.HistogramTask.fields, number>;
type SearchedNode = Record<keyof typeof LAYOUTS.SearchedNode.fields, number>;

function histogramOf(memory: TrainingMemory, { slot }: SearchNode): number {
  return memory.histograms + slot * memory.slotBytes;
}

/**
 * Divides large nodes by rows, which reads each row once, and small nodes by features. `unsearched`
 * lists the nodes whose histogram several tasks share, and which need a separate search job.
 */
function planHistograms(
  { heap, threads }: ThreadPool,
  memory: TrainingMemory,
  builds: readonly Build[],
  ranges: readonly Range[],
): { tasks: HistogramTask[]; unsearched: number[] } {
  const { features, leafWidth, pitch, pairs, cells } = memory;
  const groups = Math.ceil(features / MAX_HISTOGRAM_FEATURES);
  let work = 0;
  for (const { built } of builds) work += rowsIn(ranges[built.id]) * groups * leafWidth;
  const shares = threads * clamp(Math.floor(work / threads / EFFICIENT_HISTOGRAM_ROWS), 1, 4);
  const maxRows = clamp(Math.ceil(work / shares), MIN_HISTOGRAM_ROWS, MAX_HISTOGRAM_ROWS);
  const byNode = mapPacked(builds, ({ built }) => splitRange(ranges[built.id], maxRows));
  let rowTasks = 0;
  for (const own of byNode) rowTasks += leafWidth * own.length;
  // If the row tasks would leave threads idle, divide the features among the threads as well.
  const minGroups = rowTasks < 2 * threads && rowTasks % threads !== 0 ? threads : 1;
  const groupSize = roundUp(features / Math.max(groups, minGroups), 4);

  let lock = heap.allocateZeros(4 * builds.length * leafWidth * Math.ceil(features / groupSize));
  const tasks: HistogramTask[] = [];
  const unsearched: number[] = [];
  for (let index = 0, firstNode = 0; index < builds.length; index++) {
    const { built, derived } = builds[index];
    const nextNode = firstNode + (derived ? 2 : 1);
    const endNode = leafWidth === 1 && byNode[index].length === 1 ? nextNode : firstNode;
    for (let node = endNode; node < nextNode; node++) unsearched.push(node);
    for (let column = 0; column < leafWidth; column++) {
      for (let firstFeature = 0; firstFeature < features; firstFeature += groupSize, lock += 4) {
        for (const { begin, end } of byNode[index]) {
          tasks.push({
            begin,
            end,
            firstFeature,
            endFeature: Math.min(firstFeature + groupSize, features),
            pairs: pairs + 8 * (built.tree * leafWidth + column) * pitch,
            cells: histogramOf(memory, built) + column * cells * LAYOUTS.Cell.size,
            lock,
            firstNode,
            endNode,
          });
        }
      }
    }
    firstNode = nextNode;
  }
  // The longest tasks go first, so that the threads finish together.
  if (builds.length > 1) tasks.sort((a, b) => rowsIn(b) - rowsIn(a));
  return { tasks, unsearched };
}

function describeNode(
  heap: Heap,
  memory: TrainingMemory,
  node: SearchNode,
  sibling: number,
): SearchedNode {
  const scales = memory.scales / 4 + 2 * node.tree;
  // A leaf value is −G/H, so in fixed point it is scaled by the ratio of the two scales.
  const unit = heap.f32[scales] / heap.f32[scales + 1];
  return {
    tree: node.tree,
    histogram: histogramOf(memory, node),
    sibling,
    allowed: node.features ? heap.upload(node.features) : 0,
    low: node.bounds[0] * unit,
    high: node.bounds[1] * unit,
    feature: 0,
    sides: heap.allocate(8 * BIN_SET_WORDS),
    sums: heap.allocate(2 * memory.leafWidth * LAYOUTS.Cell.size),
  };
}

/** Reads one side's sums, which start at cell `first`, and converts them from fixed point. */
function readSums(heap: Heap, memory: TrainingMemory, node: SearchedNode, first: number): Sums {
  const scale = memory.scales / 4 + 2 * node.tree;
  const gradients = [];
  for (let cell = first; cell < first + memory.leafWidth; cell++)
    gradients.push(heap.field(LAYOUTS.Cell, node.sums, cell, 'gradient') / heap.f32[scale]);
  return {
    count: heap.field(LAYOUTS.Cell, node.sums, first, 'count'),
    hessian: heap.field(LAYOUTS.Cell, node.sums, first, 'hessian') / heap.f32[scale + 1],
    gradients,
  };
}

/** Returns the best split of each of `searchNodes(builds)`. `ranges` is indexed by node id. */
export async function findSplits(
  pool: ThreadPool,
  memory: TrainingMemory,
  builds: readonly Build[],
  ranges: readonly Range[],
): Promise<Split[]> {
  const { heap, threads } = pool;
  const { features } = memory;
  const records: SearchedNode[] = [];
  for (const { built, derived } of builds) {
    records.push(describeNode(heap, memory, built, 0));
    if (derived) records.push(describeNode(heap, memory, derived, histogramOf(memory, built)));
  }
  const { tasks, unsearched } = planHistograms(pool, memory, builds, ranges);
  const share = Math.ceil((features * unsearched.length) / wantedTasks(threads));
  const featuresPerTask = clamp(share, 4, MAX_SEARCH_FEATURES);
  const tasksPerNode = Math.ceil(features / featuresPerTask);
  const nodes = heap.records(LAYOUTS.SearchedNode, records);
  const job = heap.records(LAYOUTS.SearchJob, [
    {
      training: memory.address,
      builds: heap.records(LAYOUTS.HistogramTask, tasks),
      nodes,
      unsearched: unsearched.length && heap.upload(new Uint32Array(unsearched)),
      featuresPerTask,
      tasksPerNode,
      candidates: heap.allocate(records.length * features * LAYOUTS.Candidate.size),
    },
  ]);
  await pool.run('buildHistogram', job, tasks.length);
  if (unsearched.length > 0) await pool.run('searchSplits', job, unsearched.length * tasksPerNode);
  await pool.run('describeSplit', job, records.length);

  return mapPacked(records, (node, index): Split => {
    const bins = node.sides / 4;
    return {
      feature: heap.field(LAYOUTS.SearchedNode, nodes, index, 'feature') | 0,
      leftBins: heap.u32.slice(bins, bins + BIN_SET_WORDS),
      rightBins: heap.u32.slice(bins + BIN_SET_WORDS, bins + 2 * BIN_SET_WORDS),
      left: readSums(heap, memory, node, 0),
      right: readSums(heap, memory, node, memory.leafWidth),
    };
  });
}
