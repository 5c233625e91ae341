// The first kernel of a wave, which does the work of tree/grower.ts. Each workgroup is a planner, which
// grows one tree at a time. It takes in the last wave's searches, updates its queue, and lists new jobs.
import { MAIN, reads, TILE_ROWS, trainingShader, uniform, writes } from './common.js';
import { DRAW_FEATURES } from './plan-features.js';
import { NODES } from './plan-nodes.js';
import { QUEUE } from './plan-queue.js';
import { RESULTS } from './plan-results.js';
import { TreeCounters } from './structs.js';

/** Who the planner is, and its part of `lists`: its queue, its free slots, and its nodes' ranges of rows. */
const PLANNER = /* wgsl */ `
var<private> plannerIndex: u32;
// Every lane keeps the same copy of the planner, and lane 0 stores it at the end.
var<private> planner: Planner;
// What 1 is worth in the tree's fixed-point gradients and hessians.
var<private> units: vec2f;

fn currentRound() -> u32 {
  return planner.rounds - 1u;
}

fn rootNode() -> u32 {
  return plannerIndex * fit.nodes;
}

fn jobOf(index: u32) -> u32 {
  return plannerIndex * fit.jobs + index;
}

fn queueAt(rank: u32) -> u32 {
  return plannerIndex * (fit.leaves + fit.slots + 2u * fit.nodes * fit.shards) + rank;
}

fn freeSlotAt(index: u32) -> u32 {
  return queueAt(fit.leaves) + index;
}

fn rangeAt(node: u32, shard: u32) -> u32 {
  return freeSlotAt(fit.slots) + 2u * ((node - rootNode()) * fit.shards + shard);
}

fn barrier() {
  storageBarrier();
  workgroupBarrier();
}

// Slots are released in one step of the kernel and taken in a later one, so one counter serves as the stack's top.
var<workgroup> freeSlots: atomic<i32>;

fn releaseSlot(node: u32) {
  if (nodes[node].slot != NONE) {
    lists[freeSlotAt(u32(atomicAdd(&freeSlots, 1)))] = nodes[node].slot;
    nodes[node].slot = NONE;
  }
}

// A node that gets no slot will have both its children built from their rows.
fn takeSlot() -> u32 {
  let top = atomicSub(&freeSlots, 1);
  if (top <= 0) {
    return NONE;
  }
  return lists[freeSlotAt(u32(top - 1))];
}
`;

const JOBS = /* wgsl */ `
// The children's ranges start empty, at the two ends of the parent's, and the partition fills them.
fn openSpan(shard: u32, job: u32, range: vec2u) {
  for (var word = 0u; word < 4u; word++) {
    atomicStore(&state.counters[spanAt(shard, job) + word], range[word / 2u]);
  }
}

fn describeJob(job: u32, rows: u32, depth: u32) {
  state.jobs[job].tree = planner.tree;
  state.jobs[job].rows = rows;
  state.jobs[job].depth = depth;
  state.jobs[job].isRetry = 0u;
}

fn describeChild(job: u32, side: u32, node: u32, source: u32, isSearched: bool) {
  let child = &state.jobs[job].children[side];
  (*child).node = node;
  (*child).rows = nodes[node].sums.count;
  (*child).source = source;
  (*child).slot = nodes[node].slot;
  (*child).isSearched = u32(isSearched);
  (*child).bounds = nodes[node].bounds;
  atomicStore(&(*child).lowestKey, NONE);
  atomicStore(&(*child).highestKey, 0u);
}

fn startTree(lane: u32) {
  planner.nodes = 1u;
  planner.jobs = 1u;
  // The root takes the last slot.
  planner.freeSlots = max(fit.slots, 1u) - 1u;
  let firstSlot = 2u * fit.planners * fit.jobs + plannerIndex * fit.slots;
  for (var index = lane; index < planner.freeSlots; index += 256u) {
    lists[freeSlotAt(index)] = firstSlot + index;
  }
  if (lane == 0u) {
    let job = jobOf(0u);
    createRoot(select(NONE, firstSlot + planner.freeSlots, fit.slots > 0u));
    describeJob(job, fit.allRows, 0u);
    describeChild(job, 0u, rootNode(), ROWS, true);
    dropChild(job, 1u);
    for (var shard = 0u; shard < fit.shards; shard++) {
      openSpan(shard, job, vec2u(0u, min(fit.shardRows, fit.allRows - shard * fit.shardRows)));
    }
  }
}

// Creates a node's children. The smaller one's histogram is built, and the larger one's comes by subtraction (Ke et al., 2017).
fn expand(parent: u32, job: u32, left: u32) {
  createChildren(parent, left);
  describeJob(job, nodes[parent].sums.count, nodes[left].depth);
  state.jobs[job].feature = nodes[parent].feature;
  for (var word = 0u; word < 8u; word++) {
    state.jobs[job].leftBins[word] = nodes[parent].sides[word];
  }
  for (var shard = 0u; shard < fit.shards; shard++) {
    openSpan(shard, job, vec2u(lists[rangeAt(parent, shard)], lists[rangeAt(parent, shard) + 1u]));
  }

  let largeSide = u32(nodes[left].sums.count <= nodes[left + 1u].sums.count);
  let large = left + largeSide;
  let small = left + 1u - largeSide;
  let isLastSplit = fit.isBestFirst == 1u && nodes[parent].rank + 2u == fit.leaves;
  let searchesLarge = !isLastSplit && canSplit(large) && !hasOneClass(large);
  let searchesSmall = !isLastSplit && canSplit(small) && !hasOneClass(small);
  let subtracts = searchesLarge && nodes[parent].slot != NONE;
  nodes[large].slot = nodes[parent].slot;
  nodes[parent].slot = NONE;
  if (searchesLarge && !subtracts) {
    nodes[large].slot = takeSlot();
  }
  if (searchesSmall) {
    nodes[small].slot = takeSlot();
  }
  describeChild(job, largeSide, large, select(select(NOWHERE, ROWS, searchesLarge), PARENT, subtracts), searchesLarge);
  describeChild(job, 1u - largeSide, small, select(NOWHERE, ROWS, searchesSmall || subtracts), searchesSmall);
}

fn hasWork(job: u32) -> bool {
  return (state.jobs[job].children[0].isSearched | state.jobs[job].children[1].isSearched) == 1u;
}

// A bit for each of the 256 ranks from the first open one, set if that node is still to be expanded.
var<workgroup> openRanks: array<atomic<u32>, 8>;
var<workgroup> jobsWithWork: atomic<u32>;

// Expands as many queued nodes as there is room for, best first. Returns whether the tree is finished.
fn expandQueue(lane: u32) -> bool {
  // A retry may yet change the order, and its job is still in use.
  let isRetrying = atomicLoad(&retries) > 0u;
  let first = firstOpenRank();
  let isOpen = !isRetrying && first + lane < planner.queued && nodes[lists[queueAt(first + lane)]].left == NONE;
  atomicOr(&openRanks[lane / 32u], u32(isOpen) << (lane % 32u));
  barrier();
  var before = 0u;
  var open = 0u;
  for (var word = 0u; word < 8u; word++) {
    let bits = atomicLoad(&openRanks[word]);
    before += countOneBits(bits & bitsBelow(lane, word));
    open += countOneBits(bits);
  }
  var taken = min(open, fit.jobs);
  if (fit.isBestFirst == 1u) {
    // Only the first open node is certain to stay in the tree, so two nodes are kept free for each later rank.
    taken = min(taken, (fit.nodes - planner.nodes) / 2u + first + 2u - fit.leaves);
  }
  if (isOpen && before < taken) {
    expand(lists[queueAt(first + lane)], jobOf(before), rootNode() + planner.nodes + 2u * before);
    atomicAdd(&jobsWithWork, u32(hasWork(jobOf(before))));
  }
  barrier();
  planner.nodes += 2u * taken;
  planner.jobs = select(taken, planner.jobs, isRetrying);
  planner.freeSlots = u32(max(atomicLoad(&freeSlots), 0));
  let hasOpenNodes = taken < open || first + 256u < planner.queued;
  return planner.nodes > 0u && !isRetrying && !hasOpenNodes && atomicLoad(&jobsWithWork) == 0u;
}

// Writes the finished tree's records. Nodes that were expanded in vain have no rank, and become leaves.
fn finishTree(lane: u32) {
  let root = recordsAt(currentRound(), planner.tree);
  for (var record = lane; record <= 2u * planner.queued; record += 256u) {
    var node = rootNode();
    if (record > 0u) {
      node = nodes[lists[queueAt((record - 1u) / 2u)]].left + (record - 1u) % 2u;
    }
    writeRecord(root + record, node);
  }
  if (lane == 0u) {
    let at = countersAt(currentRound(), planner.tree) + ${TreeCounters.at.records}u;
    atomicStore(&state.counters[at], 2u * planner.queued + 1u);
  }
  planner = Planner(planner.rounds, planner.tree + fit.planners, 0u, 0u, 0u, 0u);
}

// The rows that this planner's jobs move, and those that they build histograms from.
var<workgroup> movedRows: atomic<u32>;
var<workgroup> builtRows: atomic<u32>;

fn countParts(rows: u32, allRows: u32, wanted: u32) -> u32 {
  let size = max((allRows + wanted - 1u) / wanted, ${TILE_ROWS}u * fit.shards);
  return (rows + size - 1u) / size;
}

// Adds each job to the wave's lists, with its children's features drawn and its rows cut into parts of about equal size.
fn listJobs(lane: u32) {
  let job = jobOf(lane);
  let isListed = lane < planner.jobs && hasWork(job);
  var moved = 0u;
  var built = vec2u();
  if (isListed) {
    state.listedJobs[atomicAdd(&state.jobCount, 1u)] = job;
    let isRetry = state.jobs[job].isRetry == 1u;
    moved = select(state.jobs[job].rows, 0u, isRetry);
    for (var side = 0u; side < 2u; side++) {
      let source = state.jobs[job].children[side].source;
      built[side] = select(0u, state.jobs[job].children[side].rows, source == ROWS);
      if (source != NOWHERE) {
        drawFeatures(job, side, select(fit.featuresPerNode, fit.features, isRetry));
      }
    }
    atomicAdd(&movedRows, moved);
    atomicAdd(&builtRows, built.x + built.y);
  }
  barrier();
  if (!isListed) {
    return;
  }
  let moves = countParts(moved, atomicLoad(&movedRows), fit.moveParts);
  let firstMove = atomicAdd(&state.moveCount, moves);
  for (var index = 0u; index < moves; index++) {
    state.moves[firstMove + index] = Part(job, 0u, index, moves);
  }
  for (var side = 0u; side < 2u; side++) {
    let builds = countParts(built[side], atomicLoad(&builtRows), fit.buildParts);
    let firstBuild = atomicAdd(&state.buildCount, builds);
    for (var index = 0u; index < builds; index++) {
      state.builds[firstBuild + index] = Part(job, side, index, builds);
    }
  }
}
`;

/** x: planner. Planner p grows trees p, p + planners, … of each round. */
export const plan = (leafWidth: number) =>
  trainingShader(
    'plan',
    leafWidth,
    {
      schedule: uniform('Schedule'),
      draws: reads('u32'),
      features: reads('u32'),
      candidates: reads('Candidate'),
      nodes: writes('Node'),
      lists: writes('u32'),
      entries: writes('u32'),
      records: writes('Record'),
    },
    /* wgsl */ `${PLANNER}${NODES}${DRAW_FEATURES}${RESULTS}${QUEUE}${JOBS}${MAIN} {
  plannerIndex = group.x;
  planner = state.planners[plannerIndex];
  if (planner.nodes > 0u) {
    units = 1.0 / scalesOf(currentRound(), planner.tree);
  } else if (planner.rounds < state.progress.begun) {
    planner.rounds++;
    planner.tree = plannerIndex;
  }
  if (lane == 0u) {
    atomicStore(&freeSlots, i32(planner.freeSlots));
  }
  barrier();
  if (lane < planner.jobs) {
    takeResults(jobOf(lane));
  }
  barrier();
  enqueueArrivals(lane);
  if (expandQueue(lane)) {
    finishTree(lane);
  }
  barrier();
  let isInRound = planner.rounds > state.progress.settled;
  if (isInRound && planner.nodes == 0u && planner.tree < schedule.rounds[currentRound() % fit.ring].trees) {
    startTree(lane);
  }
  listJobs(lane);
  if (lane == 0u) {
    state.planners[plannerIndex] = planner;
    atomicAdd(&state.growing, u32(planner.nodes > 0u));
  }
}`,
  );
