// How a planner takes in a wave's searches: it gives each node its best split, if the policy accepts that.
import { DOUBTFUL_GAIN } from '../../../tree/gain.js';
import { PURITY, TreeOrder } from './structs.js';

export const RESULTS = /* wgsl */ `
// The nodes that got a split in this wave, in no particular order.
var<workgroup> arrivals: array<u32, 512>;
var<workgroup> arrivalCount: atomic<u32>;
var<workgroup> retries: atomic<u32>;

// The feature with the highest score. A tie goes to the higher priority, and then to the lower feature.
fn bestFeature(job: u32, side: u32) -> u32 {
  var best = 0u;
  var bestScore = NOT_SEARCHED;
  for (var feature = 0u; feature < fit.features; feature++) {
    let score = candidates[candidatesAt(job, side) + feature].score;
    if (score > bestScore || (score == bestScore && (entryOf(job, side, feature) >> 8u) > (entryOf(job, side, best) >> 8u))) {
      best = feature;
      bestScore = score;
    }
  }
  return best;
}

fn takeCandidate(node: u32, candidate: u32) {
  nodes[node].sides = candidates[candidate].sides;
  nodes[node].leftSums.hessian = candidates[candidate].leftSums.hessian;
  nodes[node].leftSums.count = candidates[candidate].leftSums.count;
  nodes[node].sums.hessian = candidates[candidate].sums.hessian;
  nodes[node].sums.count = candidates[candidate].sums.count;
  for (var column = 0u; column < leafWidth(); column++) {
    nodes[node].leftSums.gradients[column] = candidates[candidate].leftSums.gradients[column];
    nodes[node].sums.gradients[column] = candidates[candidate].sums.gradients[column];
  }
}

// The withEveryBin of tree/grower.ts: rows outside the round's sample go where the finished tree will send them.
fn assignEmptyBins(node: u32) {
  let feature = nodes[node].feature;
  let left = nodes[node].leftSums.hessian;
  let leftIsHeavier = select(
    2u * nodes[node].leftSums.count >= nodes[node].sums.count,
    !isNegative(subtractWide(addWide(left, left), nodes[node].sums.hessian)),
    fit.isWeighted == 1u,
  );
  var lastLeft = 0u;
  for (var word = 0u; word < 8u; word++) {
    if (nodes[node].sides[word] != 0u) {
      lastLeft = 32u * word + firstLeadingBit(nodes[node].sides[word]);
    }
  }
  let firstRight = lowestRightBin(node);
  let cutAfter = select((lastLeft + firstRight - 1u) / 2u, 255u, firstRight == 256u);
  for (var word = 0u; word < 8u; word++) {
    let byWeight = select(nodes[node].sides[word], ~nodes[node].sides[8u + word], leftIsHeavier);
    let unordered = select(bitsBelow(1u, word), NONE, isCategory(feature));
    let goLeft = (byWeight & unordered) | (bitsBelow(cutAfter + 1u, word) & ~unordered);
    let used = bitsBelow(binCountOf(feature), word);
    nodes[node].sides[word] = goLeft & used;
    nodes[node].sides[8u + word] = ~goLeft & used;
  }
}

fn isPure(job: u32, side: u32) -> bool {
  let child = &state.jobs[job].children[side];
  if (fit.purity == ${PURITY.byKeys}u) {
    return atomicLoad(&(*child).lowestKey) >= atomicLoad(&(*child).highestKey);
  }
  return hasOneClass((*child).node);
}

// Sets the node's priority, and returns whether the policy accepts its split.
fn weighSplit(job: u32, side: u32) -> bool {
  let node = state.jobs[job].children[side].node;
  var gain = splitGain(node);
  if (fit.isConstrained == 1u) {
    gain = constrainedGain(node);
  }
  // Comparing bits keeps the queue's order total even if a gain is NaN.
  let bits = bitcast<u32>(gain);
  nodes[node].priority = select(bits | 0x80000000u, ~bits, bits >= 0x80000000u);
  if (fit.purity == ${PURITY.unused}u) {
    return gain > bitcast<f32>(treeOrder(${TreeOrder.at.minGain}u));
  }
  return gain > ${DOUBTFUL_GAIN} * hessiansOf(node).z || !isPure(job, side);
}

fn needsRetry(job: u32, side: u32) -> bool {
  let hasMore = fit.retryFeatures > state.jobs[job].isRetry && fit.featuresPerNode < treeFeatureCount();
  return hasMore && canSplit(state.jobs[job].children[side].node) && !isPure(job, side);
}

// Makes the child an arrival or a leaf. Returns true if it must first be searched again on all its tree's features.
fn takeChild(job: u32, side: u32) -> bool {
  let node = state.jobs[job].children[side].node;
  let feature = bestFeature(job, side);
  let candidate = candidatesAt(job, side) + feature;
  let score = select(NOT_SEARCHED, candidates[candidate].score, state.jobs[job].children[side].isSearched == 1u);
  if (score != NOT_SEARCHED) {
    takeCandidate(node, candidate);
  }
  if (score == NO_SPLIT && needsRetry(job, side)) {
    return true;
  }
  nodes[node].feature = feature;
  if (score <= NO_SPLIT || !weighSplit(job, side)) {
    releaseSlot(node);
    return false;
  }
  nodes[node].cutDraw = entryOf(job, side, feature) & 255u;
  if ((schedule.rounds[currentRound() % fit.ring].flags & IS_SAMPLED) != 0u) {
    assignEmptyBins(node);
  }
  for (var shard = 0u; shard < fit.shards; shard++) {
    let range = rangeOf(shard, job, side);
    lists[rangeAt(node, shard)] = range.x;
    lists[rangeAt(node, shard) + 1u] = range.y;
  }
  arrivals[atomicAdd(&arrivalCount, 1u)] = node;
  return false;
}

fn dropChild(job: u32, side: u32) {
  state.jobs[job].children[side].node = NONE;
  state.jobs[job].children[side].source = NOWHERE;
  state.jobs[job].children[side].isSearched = 0u;
}

// Leaves in the job only the children that need a retry.
fn takeResults(job: u32) {
  for (var side = 0u; side < 2u; side++) {
    if (state.jobs[job].children[side].node != NONE && takeChild(job, side)) {
      atomicAdd(&retries, 1u);
    } else {
      dropChild(job, side);
    }
  }
  state.jobs[job].isRetry = 1u;
}
`;
