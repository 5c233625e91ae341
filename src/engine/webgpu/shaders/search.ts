// The last kernel of a wave. A task takes one job and one feature: it completes the two children's
// histograms, finds their best splits, and zeroes the fresh histograms for the next wave.
import { BEST_SPLIT } from './best-split.js';
import { FEATURE_KINDS, MAIN, reads, trainingShader, uniform, writes } from './common.js';

/** x: strides over the tasks. */
export const search = (leafWidth: number) =>
  trainingShader(
    'search',
    leafWidth,
    {
      schedule: uniform('Schedule'),
      features: reads('u32'),
      binPositions: reads('f32'),
      entries: reads('u32'),
      histograms: writes('u32'),
      candidates: writes('Candidate'),
    },
    /* wgsl */ `${FEATURE_KINDS}${BEST_SPLIT}
struct ChildTask {
  // As in Child, but NOWHERE if the child has no cells for this feature.
  source: u32,
  fresh: u32,
  slot: u32,
  isSearched: u32,
  search: Search,
}
var<workgroup> sharedTasks: array<ChildTask, 2>;
var<workgroup> sharedCount: u32;

fn describeTask(job: u32, side: u32, feature: u32) -> ChildTask {
  let child = &state.jobs[job].children[side];
  let entry = select(IS_BUILT | 1u, entries[entriesAt(job, side) + feature], (*child).hasEntries == 1u);
  let source = select(NOWHERE, (*child).source, entry != 0u);
  let cutDraw = entry & 255u;
  let fresh = freshHistogram(job, side);
  // A root is searched for its sums even on a feature that it did not draw.
  let isSearched = source != NOWHERE && (*child).isSearched == 1u && (cutDraw > 0u || state.jobs[job].depth == 0u);
  let units = 1.0 / scalesOf(state.progress.begun - 1u, state.jobs[job].tree);
  let histogram = select(fresh, (*child).slot, source == PARENT);
  let search = Search(histogram, feature, cutDraw, candidatesAt(job, side) + feature, (*child).bounds, units);
  return ChildTask(source, fresh, (*child).slot, u32(isSearched), search);
}

// A child that subtracts has inherited its parent's slot. A child that was built keeps a copy in its own.
fn fillSlot(task: ChildTask, sibling: ChildTask, lane: u32) {
  for (var column = 0u; column < leafWidth() && task.source != NOWHERE && task.slot != NONE; column++) {
    let at = cellAt(task.slot, column, task.search.feature, lane);
    if (task.source == PARENT) {
      storeCell(at, subtract(loadCell(at), loadCell(cellAt(sibling.fresh, column, task.search.feature, lane))));
    } else {
      storeCell(at, loadCell(cellAt(task.fresh, column, task.search.feature, lane)));
    }
  }
}

fn clearFresh(task: ChildTask, lane: u32) {
  for (var column = 0u; column < leafWidth() && task.source == ROWS; column++) {
    storeCell(cellAt(task.fresh, column, task.search.feature, lane), Cell());
  }
}

fn runTask(tasks: array<ChildTask, 2>, lane: u32) {
  fillSlot(tasks[0], tasks[1], lane);
  fillSlot(tasks[1], tasks[0], lane);
  storageBarrier();
  var both = tasks;
  for (var side = 0u; side < 2u; side++) {
    if (both[side].isSearched == 1u) {
      findBestSplit(both[side].search, lane);
    } else if (lane == 0u) {
      candidates[both[side].search.candidate].score = NOT_SEARCHED;
    }
  }
  storageBarrier();
  clearFresh(tasks[0], lane);
  clearFresh(tasks[1], lane);
}

// Notes what the move kernel did between rounds, and empties the lists. No task of this wave reads either:
// there are no tasks between rounds, and searchCount is a copy.
fn endWave() {
  let progress = &state.progress;
  let hasRound = (*progress).settled < (*progress).begun;
  (*progress).busyWaves += u32((*progress).settled < schedule.ordered);
  if (atomicExchange(&state.growing, 0u) == 0u) {
    (*progress).settledWaves = select((*progress).settledWaves, (*progress).busyWaves, hasRound);
    (*progress).settled = (*progress).begun;
    (*progress).begun = min((*progress).begun + 1u, schedule.ordered);
  }
  atomicStore(&state.jobCount, 0u);
  atomicStore(&state.moveCount, 0u);
  atomicStore(&state.buildCount, 0u);
}
${MAIN} {
  if (lane == 0u) {
    sharedCount = state.searchCount;
    if (group.x == 0u) {
      endWave();
    }
  }
  // Lavapipe crashes if the first read of fit is in the condition of a loop that no lane reaches.
  let count = workgroupUniformLoad(&sharedCount) * fit.features;
  for (var index = group.x; index < count; index += groups.x) {
    if (lane < 2u) {
      sharedTasks[lane] = describeTask(state.listedJobs[index / fit.features], lane, index % fit.features);
    }
    runTask(workgroupUniformLoad(&sharedTasks), lane);
  }
}`,
  );
