// One feature's best split of one node, as `Split` in tree/splitter.ts defines it. Lane p tries cutting
// after position p, which for a number is bin p.

/** Exact prefix sums of histogram cells over a workgroup's lanes. */
const CELLS = /* wgsl */ `
struct Cell {
  gradient: vec2u,
  hessian: vec2u,
  count: u32,
}

struct Scanned {
  prefix: Cell,
  total: Cell,
}

fn add(a: Cell, b: Cell) -> Cell {
  return Cell(addWide(a.gradient, b.gradient), addWide(a.hessian, b.hessian), a.count + b.count);
}

fn subtract(a: Cell, b: Cell) -> Cell {
  return Cell(subtractWide(a.gradient, b.gradient), subtractWide(a.hessian, b.hessian), a.count - b.count);
}

fn loadCell(at: u32) -> Cell {
  let gradient = vec2u(histograms[at], histograms[at + 256u]);
  return Cell(gradient, vec2u(histograms[at + 512u], histograms[at + 768u]), histograms[at + 1024u]);
}

fn storeCell(at: u32, cell: Cell) {
  histograms[at] = cell.gradient.x;
  histograms[at + 256u] = cell.gradient.y;
  histograms[at + 512u] = cell.hessian.x;
  histograms[at + 768u] = cell.hessian.y;
  histograms[at + 1024u] = cell.count;
}

var<workgroup> partial: array<Cell, 256>;
// The sum of all the runs before each of the 16, and then of them all.
var<workgroup> runStarts: array<Cell, 17>;

// Sums the lanes in 16 runs of 16. That needs only three barriers, which are slow on software drivers.
fn scan(own: Cell, lane: u32) -> Scanned {
  partial[lane] = own;
  workgroupBarrier();
  if (lane < 16u) {
    var running = Cell();
    for (var at = 16u * lane; at < 16u * lane + 16u; at++) {
      running = add(running, partial[at]);
      partial[at] = running;
    }
  }
  workgroupBarrier();
  let inRun = partial[lane];
  if (lane < 16u) {
    var running = Cell();
    for (var run = 0u; run <= lane; run++) {
      running = add(running, partial[16u * run + 15u]);
    }
    runStarts[lane + 1u] = running;
  }
  workgroupBarrier();
  return Scanned(add(runStarts[lane / 16u], inRun), runStarts[16]);
}
`;

export const BEST_SPLIT = /* wgsl */ `${CELLS}
struct Search {
  histogram: u32,
  feature: u32,
  // The position of a random cut from drawNodeFeatures, or 0 if only the node's sums are wanted.
  cutDraw: u32,
  // Where the result goes.
  candidate: u32,
  bounds: vec2f,
  // What 1 is worth in the tree's fixed-point gradients and hessians.
  units: vec2f,
}

var<workgroup> keys: array<f32, 256>;
var<workgroup> sorted: array<u32, 256>;

// The bin at this lane's position, when categories are in order (Fisher, 1958) and empty bins come last.
fn sortCategories(search: Search, lane: u32) -> u32 {
  var key = 3e38;
  var lead = -1.0;
  for (var column = 0u; column < leafWidth(); column++) {
    let cell = loadCell(cellAt(search.histogram, column, search.feature, lane));
    let sums = scan(cell, lane).total;
    let total = vec2f(wideToFloat(sums.gradient), wideToFloat(sums.hessian)) * search.units;
    let own = vec2f(wideToFloat(cell.gradient), wideToFloat(cell.hessian)) * search.units;
    if (abs(total.x) > lead && cell.count > 0u) {
      lead = abs(total.x);
      key = (own.x - own.y * (total.x / total.y)) / (own.y + fit.categorySmoothing);
    }
  }
  keys[lane] = key;
  workgroupBarrier();
  // Bins past the feature's own are empty, so they stay where they are.
  let bins = binCountOf(search.feature);
  var position = select(lane, 0u, lane < bins);
  for (var bin = 0u; bin < bins && lane < bins; bin++) {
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
fn constrainedScore(gradients: vec2f, weights: vec2f, bounds: vec2f, direction: f32) -> f32 {
  let own = boundedValues(gradients, weights, bounds);
  if ((own.y - own.x) * direction < 0.0) {
    return -1.0;
  }
  let whole = boundedValues(gradients + gradients.yx, weights + weights.yx - fit.l2, bounds).xx;
  let falls = (whole - own) * (2.0 * gradients + weights * (whole + own)) + 2.0 * fit.l1 * (abs(whole) - abs(own));
  return abs(max(falls.x + falls.y, 0.0));
}

// What the lanes agree on in one search, which sets it back to zero. Inverted numbers let atomicMax find a minimum.
struct Votes {
  invertedFirst: atomic<u32>,
  last: atomic<u32>,
  cut: atomic<u32>,
  score: atomic<u32>,
  invertedWinner: atomic<u32>,
  sides: array<atomic<u32>, 16>,
}
var<workgroup> votes: Votes;

fn placeOf(feature: u32, position: u32) -> f32 {
  return select(binPositions[feature * 256u + position], f32(position), isCategory(feature));
}

// The one position that a random draw cuts after (Geurts et al., 2006).
fn drawnCut(search: Search, occupied: bool, lane: u32) -> u32 {
  if (occupied) {
    atomicMax(&votes.invertedFirst, 255u - lane);
    atomicMax(&votes.last, lane);
  }
  workgroupBarrier();
  let first = 255u - atomicLoad(&votes.invertedFirst);
  let last = atomicLoad(&votes.last);
  let low = placeOf(search.feature, first);
  let drawn = low + f32(search.cutDraw) / 256.0 * (placeOf(search.feature, last) - low);
  if (occupied && lane < last && placeOf(search.feature, lane) <= drawn) {
    atomicMax(&votes.cut, lane);
  }
  workgroupBarrier();
  return max(atomicLoad(&votes.cut), first);
}

// The highest score among the lanes, and the lowest index that has it.
fn electWinner(score: u32, index: u32) -> vec2u {
  if (score > NO_SPLIT) {
    atomicMax(&votes.score, score);
  }
  workgroupBarrier();
  let top = max(atomicLoad(&votes.score), NO_SPLIT);
  if (score == top) {
    atomicMax(&votes.invertedWinner, ~index);
  }
  workgroupBarrier();
  return vec2u(top, ~atomicLoad(&votes.invertedWinner));
}

// One column's sums for a lane's cut.
struct Cut {
  isOccupied: bool,
  missing: Cell,
  // This includes the missing values of a number.
  prefix: Cell,
  total: Cell,
}

fn cutAt(search: Search, column: u32, bin: u32, lane: u32) -> Cut {
  let cell = loadCell(cellAt(search.histogram, column, search.feature, bin));
  let scanned = scan(cell, lane);
  var missing = Cell();
  if (!isCategory(search.feature)) {
    missing = loadCell(cellAt(search.histogram, column, search.feature, 0u));
  }
  return Cut(cell.count > 0u, missing, scanned.prefix, scanned.total);
}

fn leftOf(cut: Cut, missingGoLeft: bool) -> Cell {
  if (missingGoLeft) {
    return cut.prefix;
  }
  return subtract(cut.prefix, cut.missing);
}

// One column's part of a cut's score, or −1 if the rules forbid the cut.
fn scoreCut(search: Search, cut: Cut, missingGoLeft: bool) -> f32 {
  let left = leftOf(cut, missingGoLeft);
  let right = subtract(cut.total, left);
  let hessians = vec2f(wideToFloat(left.hessian), wideToFloat(right.hessian)) * search.units.y;
  if (min(left.count, right.count) < fit.minSamplesLeaf || min(hessians.x, hessians.y) < fit.minHessian) {
    return -1.0;
  }
  let gradients = vec2f(wideToFloat(left.gradient), wideToFloat(right.gradient)) * search.units.x;
  let weights = hessians + fit.l2;
  if (fit.isConstrained == 1u) {
    let onlyMissingGoRight = !missingGoLeft && right.count == cut.missing.count;
    return constrainedScore(gradients, weights, search.bounds, select(monotoneDirection(search.feature), 0.0, onlyMissingGoRight));
  }
  // a·b·(G_L/a − G_R/b)², since G²/H in float32 loses its digits when the mean is far from 0.
  let means = gradients / weights;
  return weights.x * weights.y * (means.x - means.y) * (means.x - means.y);
}

fn writeSums(candidate: u32, column: u32, cut: Cut, missingGoLeft: bool) {
  let left = leftOf(cut, missingGoLeft);
  candidates[candidate].leftSums.gradients[column] = left.gradient;
  candidates[candidate].leftSums.hessian = left.hessian;
  candidates[candidate].leftSums.count = left.count;
  candidates[candidate].sums.gradients[column] = cut.total.gradient;
  candidates[candidate].sums.hessian = cut.total.hessian;
  candidates[candidate].sums.count = cut.total.count;
}

fn findBestSplit(search: Search, lane: u32) {
  var bin = lane;
  if (isCategory(search.feature)) {
    bin = sortCategories(search, lane);
  }
  let isMissing = !isCategory(search.feature) && bin == 0u;

  // Each vec2 is for missing values on the right, and on the left.
  var scores = vec2f();
  var cut: Cut;
  for (var column = 0u; column < leafWidth(); column++) {
    cut = cutAt(search, column, bin, lane);
    var parts = vec2f(-1.0);
    if (cut.isOccupied && !isMissing && search.cutDraw > 0u) {
      parts.x = scoreCut(search, cut, false);
      if (cut.missing.count > 0u) {
        parts.y = scoreCut(search, cut, true);
      }
    }
    scores += parts;
  }
  var isAllowed = !(scores < vec2f());
  if (fit.randomCuts == 1u) {
    isAllowed &= vec2(lane == drawnCut(search, cut.isOccupied && !isMissing, lane));
  }

  let ranks = select(vec2u(NO_SPLIT), (bitcast<vec2u>(scores) & vec2u(0x7fffffffu)) + 2u, isAllowed);
  let winner = electWinner(max(ranks.x, ranks.y), lane + select(0u, 256u, ranks.y > ranks.x));
  let winningLane = winner.y % 256u;
  let missingGoLeft = winner.y >= 256u;
  if (cut.isOccupied) {
    let isRight = select(lane > winningLane, !missingGoLeft, isMissing);
    atomicOr(&votes.sides[select(0u, 8u, isRight) + bin / 32u], 1u << (bin % 32u));
  }
  // The last column's sums are still at hand, and the other columns are scanned again.
  if (lane == winningLane) {
    writeSums(search.candidate, leafWidth() - 1u, cut, missingGoLeft);
  }
  for (var column = 1u; column < leafWidth(); column++) {
    cut = cutAt(search, column - 1u, bin, lane);
    if (lane == winningLane) {
      writeSums(search.candidate, column - 1u, cut, missingGoLeft);
    }
  }
  workgroupBarrier();
  if (lane < 16u) {
    candidates[search.candidate].sides[lane] = atomicExchange(&votes.sides[lane], 0u);
  } else if (lane == 16u) {
    candidates[search.candidate].score = winner.x;
    atomicStore(&votes.invertedFirst, 0u);
    atomicStore(&votes.last, 0u);
    atomicStore(&votes.cut, 0u);
    atomicStore(&votes.score, 0u);
    atomicStore(&votes.invertedWinner, 0u);
  }
}
`;
