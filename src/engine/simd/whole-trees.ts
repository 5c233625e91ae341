// Grows CART trees that have no limit on leaves, with one whole tree per task.
import { clamp, largest } from '../../core/math.js';
import { checkpoint } from '../../core/pause.js';
import { type BinnedTable, copyBins } from '../../data/binned-table.js';
import { rowStride } from '../../data/bins.js';
import { type AnyTarget, isClassTarget, targetWidth } from '../../data/targets.js';
import { weightedMean } from '../../loss/squared-error.js';
import type { ForestGrower, NodeRecords } from '../../tree/contract.js';
import { ALL_KERNELS, LAYOUTS } from './generated-training.js';
import type { Heap } from './heap.js';
import { describeFeatures, transposeBins } from './training-memory.js';
import { recordLayout, TreeSlot } from './tree-slot.js';
import { Workspace } from './workspace.js';

/** A task returns after visiting this many cells, a few milliseconds, so that the caller can yield. */
const CELLS_PER_TASK = 2 ** 21;
/** The bytes that all the trees in progress may take. */
const SLOT_MEMORY = 2 ** 30;
const U32_MAX = 2 ** 32 - 1;

/** Targets are divided by a power of two, which is exact, so that their squares stay inside float64. */
function loadTargets(heap: Heap, target: AnyTarget): Record<'targets' | 'means' | 'scale', number> {
  if (isClassTarget(target)) return { targets: 0, means: 0, scale: 1 };
  const { columns } = target;
  const top = largest(columns.map((values) => largest(values.map(Math.abs))));
  const scale = top > 0 ? 2 ** Math.min(Math.floor(Math.log2(top)), 1023) : 1;
  const targets = heap.allocate(8 * columns.length * columns[0].length);
  const means = Float64Array.from(columns, (values, k) => {
    const scaled = values.map((value) => value / scale);
    for (let row = 0; row < scaled.length; row++)
      heap.f64[targets / 8 + row * columns.length + k] = scaled[row];
    return weightedMean(scaled);
  });
  return { targets, means: heap.upload(means), scale };
}

async function loadBins(
  workspace: Workspace,
  table: BinnedTable,
): Promise<Record<'binsByFeature' | 'pitch' | 'featureInfo', number>> {
  const { heap } = workspace;
  const { rows } = table;
  const features = table.features.length;
  const stride = rowStride(features);
  const binsByFeature = heap.allocate(features * rows);
  const featureInfo = heap.records(LAYOUTS.FeatureInfo, describeFeatures(table).featureInfo);
  const { top } = heap;
  const bins = heap.allocate(rows * stride);
  copyBins(table, heap.u8.subarray(bins));
  await transposeBins(workspace, { bins, rows, stride, features, binsByFeature, pitch: rows });
  heap.top = top;
  return { binsByFeature, pitch: rows, featureInfo };
}

/** A tree depends only on its own draw, so the forest is the same on any number of threads. */
export const growWholeTrees: ForestGrower = async function* (task, draws, { threads, signal }) {
  const { table, target, policy } = task;
  const workspace = Workspace.lease(threads, ALL_KERNELS);
  const { heap } = workspace;
  try {
    const bins = await loadBins(workspace, table);
    const { scale, ...targets } = loadTargets(heap, target);
    const job = {
      ...bins,
      ...targets,
      ...recordLayout(targetWidth(target)),
      binPositions: policy.randomCuts ? heap.upload(policy.randomCuts) : 0,
      leafWidth: targetWidth(target),
      maxDepth: Math.min(policy.maxDepth, U32_MAX),
      minSamplesLeaf: Math.min(policy.rules.minSamplesLeaf, U32_MAX),
      featuresPerNode: policy.featuresPerNode,
      randomTies: Number(policy.randomTies),
      budget: CELLS_PER_TASK,
    };
    // With more trees in progress than threads, a tree that ends early leaves no thread idle.
    const affordable = Math.floor(SLOT_MEMORY / (2 * table.rows * LAYOUTS.BaggedRow.size));
    const mostInProgress = clamp(affordable, 1, 2 * threads);
    const upcoming = draws[Symbol.iterator]();
    const finished = new Map<number, NodeRecords>();
    const idle: TreeSlot[] = [];
    let busy: TreeSlot[] = [];
    for (let started = 0, yielded = 0; ; ) {
      await checkpoint(signal);
      while (busy.length < mostInProgress) {
        const draw = upcoming.next();
        if (draw.done) break;
        const slot = idle.pop() ?? new TreeSlot(heap, task);
        slot.start(started++, draw.value);
        busy.push(slot);
      }
      if (busy.length === 0) return;
      const { top } = heap;
      const trees = heap.records(
        LAYOUTS.TreeState,
        busy.map(({ state }) => state),
      );
      await workspace.run(
        'growTree',
        heap.records(LAYOUTS.ForestJob, [{ ...job, trees }]),
        busy.length,
      );
      for (const [index, slot] of busy.entries()) {
        slot.collect(trees + index * LAYOUTS.TreeState.size);
        if (slot.state.pending > 0) continue;
        finished.set(slot.index, slot.finish(scale));
        idle.push(slot);
      }
      heap.top = top;
      busy = busy.filter(({ state }) => state.pending > 0);
      for (let nodes = finished.get(yielded); nodes; nodes = finished.get(yielded)) {
        finished.delete(yielded++);
        yield nodes;
      }
    }
  } finally {
    workspace.release();
  }
};
