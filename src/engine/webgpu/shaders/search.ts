import type { Shader } from '../gpu.js';
import { CELL_WORDS, FIT, MAIN, SEARCH_NODES, WIDE } from './common.js';

/** A score, then the occupied bins on the left and on the right. */
export const CANDIDATE_WORDS = 17;

/** A result is the feature, both sets of bins and two scales, then [leafWidth, 2 sides] cells. */
export const RESULT_HEADER_WORDS = 19;

export function resultWords(leafWidth: number): number {
  return RESULT_HEADER_WORDS + 2 * CELL_WORDS * leafWidth;
}

/** Exact prefix sums of histogram cells over a workgroup's lanes. */
const SUMS = /* wgsl */ `${FIT}${SEARCH_NODES}${WIDE}
@group(0) @binding(2) var<storage> histograms: array<u32>;
@group(0) @binding(3) var<storage> maxima: array<vec2u>;

struct Candidate {
  // 0 if no split is allowed, and otherwise 1 more than the float32 bits of the score.
  score: u32,
  sides: array<u32, 16>,
}

struct Sums {
  gradient: vec2u,
  hessian: vec2u,
  count: u32,
}

struct Scanned {
  prefix: Sums,
  total: Sums,
}

fn add(a: Sums, b: Sums) -> Sums {
  return Sums(addWide(a.gradient, b.gradient), addWide(a.hessian, b.hessian), a.count + b.count);
}

fn subtract(a: Sums, b: Sums) -> Sums {
  let gradient = subtractWide(a.gradient, b.gradient);
  return Sums(gradient, subtractWide(a.hessian, b.hessian), a.count - b.count);
}

fn loadCell(at: u32) -> Sums {
  let gradient = vec2u(histograms[at], histograms[at + 256u]);
  return Sums(gradient, vec2u(histograms[at + 512u], histograms[at + 768u]), histograms[at + 1024u]);
}

var<workgroup> partial: array<Sums, 256>;

// Sums the lanes in 16 runs of 16. That needs only three barriers, which are slow on software drivers.
fn scan(own: Sums, lane: u32) -> Scanned {
  partial[lane] = own;
  workgroupBarrier();
  if (lane < 16u) {
    var running = Sums();
    for (var at = 16u * lane; at < 16u * lane + 16u; at++) {
      running = add(running, partial[at]);
      partial[at] = running;
    }
  }
  workgroupBarrier();
  var result = Scanned(partial[lane], Sums());
  for (var run = 0u; run < 16u; run++) {
    if (run == lane / 16u) {
      result.prefix = add(result.prefix, result.total);
    }
    result.total = add(result.total, partial[16u * run + 15u]);
  }
  workgroupBarrier();
  return result;
}

var<workgroup> bestScore: atomic<u32>;
var<workgroup> bestIndex: atomic<u32>;

// The highest score among the lanes, and the lowest index that has it. For one use per workgroup.
fn best(score: u32, index: u32) -> vec2u {
  atomicMax(&bestScore, score);
  workgroupBarrier();
  let top = atomicLoad(&bestScore);
  if (score == top) {
    atomicMax(&bestIndex, ~index);
  }
  workgroupBarrier();
  return vec2u(top, ~atomicLoad(&bestIndex));
}
`;

/** Finds a feature's best split. Lane p tries cutting after position p. x: feature. y: node. */
export const searchSplits: Shader = {
  name: 'searchSplits',
  code: /* wgsl */ `${SUMS}
// [features] 1 for a category feature, and its monotone direction
@group(0) @binding(4) var<storage> kinds: array<vec2i>;
// [features] the entries of drawNodeFeatures, for each node that has them
@group(0) @binding(5) var<storage> allowed: array<u32>;
// [nodes, features]
@group(0) @binding(6) var<storage, read_write> candidates: array<Candidate>;

// [features, 256] for random cuts, or a single unused value
@group(0) @binding(7) var<storage> binPositions: array<f32>;

var<workgroup> keys: array<f32, 256>;
var<workgroup> sorted: array<u32, 256>;
var<workgroup> sides: array<atomic<u32>, 16>;

// The bin at this lane's position, when categories are in order and empty bins come last.
fn sortCategories(slot: u32, feature: u32, units: vec2f, lane: u32) -> u32 {
  var key = 3e38;
  var lead = -1.0;
  for (var column = 0u; column < fit.leafWidth; column++) {
    let cell = loadCell(cellAt(slot, column, feature, lane));
    let sums = scan(cell, lane).total;
    let total = vec2f(wideToFloat(sums.gradient), wideToFloat(sums.hessian)) * units;
    let own = vec2f(wideToFloat(cell.gradient), wideToFloat(cell.hessian)) * units;
    if (abs(total.x) > lead && cell.count > 0u) {
      lead = abs(total.x);
      key = (own.x - own.y * (total.x / total.y)) / (own.y + fit.categorySmoothing);
    }
  }
  keys[lane] = key;
  workgroupBarrier();
  var position = 0u;
  for (var bin = 0u; bin < 256u; bin++) {
    position += u32(keys[bin] < key || (keys[bin] == key && bin < lane));
  }
  sorted[position] = lane;
  workgroupBarrier();
  return sorted[lane];
}

// The values w within the bounds that minimise 2Gw + 2α|w| + aw².
fn boundedValues(gradients: vec2f, weights: vec2f, bounds: vec2f) -> vec2f {
  let shrunk = gradients - clamp(gradients, vec2(-fit.l1), vec2(fit.l1));
  return clamp(-shrunk / weights, bounds.xx, bounds.yy);
}

// How far 2Gw + 2α|w| + aw² falls when each side takes its own value w, or −1 if the values are out of order.
fn constrainedScore(gradients: vec2f, weights: vec2f, bounds: vec2f, direction: i32) -> f32 {
  let own = boundedValues(gradients, weights, bounds);
  if ((own.y - own.x) * f32(direction) < 0.0) {
    return -1.0;
  }
  let whole = boundedValues(gradients + gradients.yx, weights + weights.yx - fit.l2, bounds).xx;
  let falls = (whole - own) * (2.0 * gradients + weights * (whole + own)) + 2.0 * fit.l1 * (abs(whole) - abs(own));
  return abs(max(falls.x + falls.y, 0.0));
}

// The lowest occupied position (inverted, to use atomicMax), the highest, and the cut.
var<workgroup> marks: array<atomic<u32>, 3>;

fn placeOf(feature: u32, position: u32) -> f32 {
  return select(f32(position), binPositions[feature * 256u + position], kinds[feature].x == 0);
}

// The one position that a random draw cuts after.
fn drawnCut(feature: u32, draw: u32, occupied: bool, lane: u32) -> u32 {
  if (occupied) {
    atomicMax(&marks[0], 255u - lane);
    atomicMax(&marks[1], lane);
  }
  workgroupBarrier();
  let first = 255u - atomicLoad(&marks[0]);
  let last = atomicLoad(&marks[1]);
  let low = placeOf(feature, first);
  let drawn = low + f32(draw) / 256.0 * (placeOf(feature, last) - low);
  if (occupied && lane < last && placeOf(feature, lane) <= drawn) {
    atomicMax(&marks[2], lane);
  }
  workgroupBarrier();
  return max(atomicLoad(&marks[2]), first);
}
${MAIN} {
  let feature = group.x;
  let node = nodes[group.y];
  let out = group.y * fit.features + feature;
  var draw = 1u;
  if (node.allowed != NONE) {
    draw = allowed[node.allowed + feature] & 255u;
  }
  if (draw == 0u) {
    if (lane == 0u) {
      candidates[out].score = 0u;
    }
    return;
  }
  let largest = maxima[node.tree];
  let units = vec2f(1.0 / fixedPointScale(largest.x), 1.0 / fixedPointScale(largest.y));
  let isNumber = kinds[feature].x == 0;
  var bin = lane;
  if (!isNumber) {
    bin = sortCategories(node.slot, feature, units, lane);
  }
  let isMissing = isNumber && bin == 0u;

  // Each vec2 is for missing values on the right, and on the left.
  var scores = vec2f();
  var isAllowed = vec2<bool>();
  var occupied = false;
  for (var column = 0u; column < fit.leafWidth; column++) {
    let cell = loadCell(cellAt(node.slot, column, feature, bin));
    let scanned = scan(cell, lane);
    var missing = Sums();
    if (isNumber) {
      missing = loadCell(cellAt(node.slot, column, feature, 0u));
    }
    let left = array(subtract(scanned.prefix, missing), scanned.prefix);
    occupied = cell.count > 0u;
    for (var side = 0u; side < 2u; side++) {
      let right = subtract(scanned.total, left[side]);
      let hessians = vec2f(wideToFloat(left[side].hessian), wideToFloat(right.hessian)) * units.y;
      let gradients = vec2f(wideToFloat(left[side].gradient), wideToFloat(right.gradient)) * units.x;
      isAllowed[side] = occupied && !isMissing && (side == 0u || missing.count > 0u)
        && min(left[side].count, right.count) >= fit.minSamplesLeaf
        && min(hessians.x, hessians.y) >= fit.minHessian;
      let weights = hessians + fit.l2;
      if (isAllowed[side] && fit.isConstrained == 1u) {
        let onlyMissingGoRight = side == 0u && right.count == missing.count;
        let direction = select(kinds[feature].y, 0, onlyMissingGoRight);
        scores[side] = constrainedScore(gradients, weights, node.bounds, direction);
        isAllowed[side] = scores[side] >= 0.0;
      } else if (isAllowed[side]) {
        // a·b·(G_L/a − G_R/b)², since G²/H in float32 loses its digits when the mean is far from 0.
        let means = gradients / weights;
        scores[side] += weights.x * weights.y * (means.x - means.y) * (means.x - means.y);
      }
    }
  }

  if (arrayLength(&binPositions) > 1u) {
    isAllowed &= vec2(lane == drawnCut(feature, draw, occupied && !isMissing, lane));
  }

  let ranks = select(vec2u(), bitcast<vec2u>(scores) + 1u, isAllowed);
  let winner = best(max(ranks.x, ranks.y), lane + select(0u, 256u, ranks.y > ranks.x));
  if (occupied) {
    let isRight = select(lane > winner.y % 256u, winner.y < 256u, isMissing);
    atomicOr(&sides[select(0u, 8u, isRight) + bin / 32u], 1u << (bin % 32u));
  }
  workgroupBarrier();
  if (lane < 16u) {
    candidates[out].sides[lane] = atomicLoad(&sides[lane]);
  } else if (lane == 16u) {
    candidates[out].score = winner.x;
  }
}`,
};

/** Picks each node's best feature, and writes out the two sides. x: node. */
export const describeSplits: Shader = {
  name: 'describeSplits',
  code: /* wgsl */ `${SUMS}
@group(0) @binding(4) var<storage> candidates: array<Candidate>;
@group(0) @binding(5) var<storage, read_write> results: array<u32>;
@group(0) @binding(6) var<storage> allowed: array<u32>;

fn storeCell(at: u32, sums: Sums) {
  results[at] = sums.gradient.x;
  results[at + 1u] = sums.gradient.y;
  results[at + 2u] = sums.hessian.x;
  results[at + 3u] = sums.hessian.y;
  results[at + 4u] = sums.count;
}
${MAIN} {
  let node = nodes[group.x];
  let first = group.x * fit.features;
  // Among equal scores the lowest key wins. A key is the inverted priority above the feature's index.
  var own = vec2u(0u, 0xffff0000u);
  for (var feature = lane; feature < fit.features; feature += 256u) {
    var key = 0xffff0000u | feature;
    if (node.allowed != NONE) {
      key -= (allowed[node.allowed + feature] >> 8u) << 16u;
    }
    let score = candidates[first + feature].score;
    if (score > own.x || (score == own.x && key < own.y)) {
      own = vec2u(score, key);
    }
  }
  let winner = best(own.x, own.y);
  let found = winner.x > 0u;
  let feature = winner.y & 0xffffu;
  let candidate = first + feature;
  let out = group.x * (${RESULT_HEADER_WORDS}u + 10u * fit.leafWidth);
  if (lane < 16u) {
    results[out + 1u + lane] = candidates[candidate].sides[lane];
  } else if (lane == 16u) {
    results[out] = select(NONE, feature, found);
    results[out + 17u] = bitcast<u32>(fixedPointScale(maxima[node.tree].x));
    results[out + 18u] = bitcast<u32>(fixedPointScale(maxima[node.tree].y));
  }

  let isLeft = !found || extractBits(candidates[candidate].sides[lane / 32u], lane % 32u, 1u) == 1u;
  for (var column = 0u; column < fit.leafWidth; column++) {
    let cell = loadCell(cellAt(node.slot, column, feature, lane));
    var leftPart = Sums();
    if (isLeft) {
      leftPart = cell;
    }
    let left = scan(leftPart, lane).total;
    let right = scan(subtract(cell, leftPart), lane).total;
    if (lane == 0u) {
      storeCell(out + ${RESULT_HEADER_WORDS}u + 10u * column, left);
      storeCell(out + ${RESULT_HEADER_WORDS + CELL_WORDS}u + 10u * column, right);
    }
  }
}`,
};
