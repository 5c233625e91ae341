// Best-first order (Shi, 2007) without a heap, which only one lane could use.
//
// The queue lists the nodes that have a split, in the order in which a heap would pop them if no unseen
// child were better, as far as the limit on leaves. A new node would be popped at the first place after
// its parent that holds a worse node. It has no known children, so the other nodes keep their order,
// and a wave's new nodes can all be merged in at once. Nodes that fall off the end are leaves.
import { TreeCounters } from './structs.js';

export const QUEUE = /* wgsl */ `
// For each arrival, the rank of the queued node that it goes in front of.
var<workgroup> gaps: array<u32, 512>;
// The inverted bits of the lowest rank that is still to be expanded, so that 0 stands for none.
var<workgroup> invertedFirstOpen: atomic<u32>;

fn precedes(a: u32, b: u32) -> bool {
  if (nodes[a].priority != nodes[b].priority) {
    return nodes[a].priority > nodes[b].priority;
  }
  if (nodes[a].depth != nodes[b].depth) {
    return nodes[a].depth < nodes[b].depth;
  }
  return nodes[a].path < nodes[b].path || (nodes[a].path == nodes[b].path && a < b);
}

fn gapOf(node: u32) -> u32 {
  let parent = nodes[node].parent;
  if (parent == NONE) {
    return 0u;
  }
  // A parent that has fallen off the queue takes its children with it.
  var gap = min(nodes[parent].rank, planner.queued - 1u) + 1u;
  while (gap < planner.queued && precedes(lists[queueAt(gap)], node)) {
    gap++;
  }
  return gap;
}

fn setRank(node: u32, rank: u32) {
  let fits = rank + 1u < fit.leaves;
  nodes[node].rank = select(NONE, rank, fits);
  if (!fits) {
    releaseSlot(node);
  }
}

fn mergeRanks(lane: u32, count: u32) {
  for (var index = lane; index < count; index += 256u) {
    var rank = gaps[index];
    for (var other = 0u; other < count; other++) {
      rank += u32(gaps[other] < gaps[index] || (gaps[other] == gaps[index] && precedes(arrivals[other], arrivals[index])));
    }
    setRank(arrivals[index], rank);
  }
  for (var old = lane; old < planner.queued; old += 256u) {
    var rank = old;
    for (var other = 0u; other < count; other++) {
      rank += u32(gaps[other] <= old);
    }
    setRank(lists[queueAt(old)], rank);
  }
}

// With no limit on leaves to reach, every split is kept, and the queue is first in, first out.
fn appendArrival(node: u32, rank: u32) {
  setRank(node, rank);
  if (nodes[node].rank != NONE) {
    lists[queueAt(rank)] = node;
  } else {
    atomicStore(&state.counters[countersAt(currentRound(), planner.tree) + ${TreeCounters.at.isCutShort}u], 1u);
  }
}

fn enqueueArrivals(lane: u32) {
  let count = atomicLoad(&arrivalCount);
  for (var index = lane; index < count; index += 256u) {
    if (fit.isBestFirst == 1u) {
      gaps[index] = gapOf(arrivals[index]);
    } else {
      appendArrival(arrivals[index], planner.queued + index);
    }
  }
  barrier();
  if (fit.isBestFirst == 1u) {
    mergeRanks(lane, count);
    barrier();
    for (var node = rootNode() + lane; node < rootNode() + planner.nodes; node += 256u) {
      let rank = nodes[node].rank;
      if (rank != NONE) {
        lists[queueAt(rank)] = node;
        atomicMax(&invertedFirstOpen, select(0u, ~rank, nodes[node].left == NONE));
      }
    }
    barrier();
  }
  planner.queued = min(planner.queued + count, fit.leaves - 1u);
}

fn firstOpenRank() -> u32 {
  return select(planner.nodes / 2u, min(~atomicLoad(&invertedFirstOpen), planner.queued), fit.isBestFirst == 1u);
}
`;
