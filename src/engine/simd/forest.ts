import { clamp, largest } from '../../core/math.js';
import { checkpoint } from '../../core/pause.js';
import { copyBins } from '../../data/binned-table.js';
import { BINS, rowStride } from '../../data/bins.js';
import { type AnyTarget, isClassTarget, targetWidth } from '../../data/targets.js';
import type { ForestTask } from '../../tree/forest-task.js';
import type { Tree } from '../../tree/tree.js';
import { LAYOUTS } from './generated.js';
import { ALL_KERNELS } from './generated-training.js';
import type { Heap } from './heap.js';
import { Team } from './team.js';
import { describeFeatures, transposeBins } from './training-memory.js';
import { recordLayout, TreeSlot } from './tree-slot.js';

/** Cells that a task visits before it returns: a few milliseconds, so that the caller can yield. */
const BUDGET = 2 ** 21;
/** What the trees in progress may take between them. */
const SLOT_MEMORY = 2 ** 30;
const U32_MAX = 2 ** 32 - 1;

/** Divided by a power of two, which is exact, so that their squares stay inside float64. */
function loadTargets(heap: Heap, target: AnyTarget): { targets: number; scale: number } {
  if (isClassTarget(target)) return { targets: 0, scale: 1 };
  const { columns } = target;
  const top = largest(columns.map((values) => largest(values.map(Math.abs))));
  const scale = top > 0 ? 2 ** Math.min(Math.floor(Math.log2(top)), 1023) : 1;
  const targets = heap.allocate(8 * columns.length * columns[0].length);
  for (const [k, values] of columns.entries()) {
    for (let row = 0; row < values.length; row++)
      heap.f64[targets / 8 + row * columns.length + k] = values[row] / scale;
  }
  return { targets, scale };
}

async function loadBins(
  team: Team,
  { table }: ForestTask,
): Promise<Record<'binsByFeature' | 'pitch' | 'edges' | 'featureInfo', number>> {
  const { heap } = team;
  const { rows, features } = table;
  const stride = rowStride(features.length);
  const binsByFeature = heap.allocate(features.length * rows);
  const edges = heap.allocate(8 * BINS * features.length);
  for (const [index, feature] of features.entries())
    heap.write(edges + 8 * BINS * index, feature.edges);
  const featureInfo = heap.records(LAYOUTS.FeatureInfo, describeFeatures(table).featureInfo);
  const { top } = heap;
  const bins = heap.allocate(rows * stride);
  copyBins(table, heap.u8.subarray(bins));
  await transposeBins(team, {
    bins,
    rows,
    stride,
    features: features.length,
    binsByFeature,
    pitch: rows,
  });
  heap.top = top;
  return { binsByFeature, pitch: rows, edges, featureInfo };
}

/** Grows whole trees on every thread at once. A tree depends only on its own draw. */
export async function* growForest(task: ForestTask, threads: number): AsyncGenerator<Tree> {
  const { table, target, policy, trees, first = 0 } = task;
  const team = Team.lease(threads, ALL_KERNELS);
  const { heap } = team;
  try {
    const bins = await loadBins(team, task);
    const { targets, scale } = loadTargets(heap, target);
    const job = {
      ...bins,
      ...recordLayout(targetWidth(target)),
      targets,
      binPositions: policy.randomCuts ? heap.upload(policy.randomCuts) : 0,
      leafWidth: targetWidth(target),
      maxDepth: Math.min(policy.maxDepth, U32_MAX),
      minSamplesLeaf: Math.min(policy.rules.minSamplesLeaf, U32_MAX),
      featuresPerSplit: policy.featuresPerNode,
      shuffle: Number(trees > 1 || policy.featuresPerNode < table.features.length),
      budget: BUDGET,
    };
    // With more trees in progress than threads, one that ends early leaves no thread idle.
    const affordable = Math.floor(SLOT_MEMORY / (2 * table.rows * LAYOUTS.Item.size));
    const idle = Array.from(
      { length: clamp(affordable, 1, Math.min(2 * threads, trees)) },
      () => new TreeSlot(heap, task),
    );
    const temporaries = heap.top;
    const finished = new Map<number, Tree>();
    let busy: TreeSlot[] = [];
    for (let started = first, yielded = first; yielded < trees; ) {
      await checkpoint(task.signal);
      for (const slot of idle.splice(0, trees - started)) {
        slot.start(started++);
        busy.push(slot);
      }
      heap.top = temporaries;
      const states = heap.records(
        LAYOUTS.TreeState,
        busy.map(({ state }) => state),
      );
      await team.run(
        'growTree',
        heap.records(LAYOUTS.ForestJob, [{ ...job, trees: states }]),
        busy.length,
      );
      for (const [index, slot] of busy.entries()) {
        slot.collect(states + index * LAYOUTS.TreeState.size);
        if (slot.state.pending > 0) continue;
        finished.set(slot.index, slot.finish(scale));
        idle.push(slot);
      }
      busy = busy.filter(({ state }) => state.pending > 0);
      for (let tree = finished.get(yielded); tree; tree = finished.get(yielded)) {
        finished.delete(yielded++);
        yield tree;
      }
    }
  } finally {
    team.release();
  }
}
