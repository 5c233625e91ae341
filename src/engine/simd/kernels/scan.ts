// Finds one feature's best split in a histogram, in the fixed-point units of its tree.
// With a = H_L+λ and b = H_R+λ, a split's score is Σₖ (G_Lₖ·b − G_Rₖ·a)² / (a·b). Within a node, this
// score rises with the gain of Chen and Guestrin (2016), and unlike G²/H it does not lose its digits
// when the mean is far from 0.
// Scratch: Scan (128 bytes), u8 [256] order, f64 [256] keys, f64 [leafWidth] totals and prefixes.
import { drawnPosition } from './random-cut';
import { Cell, element, FeatureInfo, Training } from './training';

/** A node's totals and rules. In scratch, it is followed by the arrays that it points at. */
@unmanaged
class Scan {
  histogram: usize;
  columnBytes: u32;
  leafWidth: u32;
  count: f64;
  hessian: f64;
  l2: f64;
  minCount: f64;
  minHessian: f64;
  smoothing: f64;
  /** For a constrained task: α, the node's bounds, and the current feature's direction. */
  l1: f64;
  low: f64;
  high: f64;
  direction: i32;
  constrained: u32;
  /** The column whose gradients order the categories. */
  leadColumn: u32;
  /** f64 [leafWidth] each: the node's gradient sums, and the sums left of the current cut. */
  totals: usize;
  prefixes: usize;
  /** u8 [256] a feature's occupied bins, in the order that they join the left side. */
  order: usize;
  /** f64 [256] sort keys. */
  keys: usize;
}

@unmanaged
export class Candidate {
  /** The score of the feature's best split, or −1 if no split is allowed. */
  score: f64;
  /** The last bin on the left. */
  bin: u32;
  missingLeft: u32;
}

/** Sets up a `Scan` in `scratch`. The node's totals are the sums over any one feature's bins. */
export function openScan(
  training: Training,
  histogram: usize,
  tree: u32,
  info: FeatureInfo,
  scratch: usize,
): Scan {
  const scan = changetype<Scan>(scratch);
  const width = training.leafWidth;
  const hessianScale = <f64>load<f32>(training.scales + (tree << 3), 4);
  scan.histogram = histogram;
  scan.columnBytes = training.cells * <u32>offsetof<Cell>();
  scan.leafWidth = width;
  scan.l2 = training.l2 * hessianScale;
  scan.minCount = training.minSamplesLeaf;
  scan.minHessian = training.minHessian * hessianScale;
  scan.smoothing = training.categorySmoothing * hessianScale;
  scan.l1 = training.l1 * <f64>load<f32>(training.scales + (tree << 3));
  scan.constrained = u32(training.monotone !== 0);
  scan.order = scratch + 128;
  scan.keys = scan.order + 256;
  scan.totals = scan.keys + 256 * 8;
  scan.prefixes = scan.totals + (width << 3);
  scan.leadColumn = 0;
  for (let column: u32 = 0; column < width; column++) {
    let gradient: f64 = 0;
    let hessian: f64 = 0;
    let count: f64 = 0;
    for (let bin: u32 = 0; bin < info.binCount; bin++) {
      const cell = cellAt(scan, info, column, bin);
      gradient += cell.gradient;
      hessian += cell.hessian;
      count += cell.count;
    }
    store<f64>(scan.totals + (column << 3), gradient);
    scan.hessian = hessian;
    scan.count = count;
    if (abs(gradient) > abs(load<f64>(scan.totals + (scan.leadColumn << 3)))) {
      scan.leadColumn = column;
    }
  }
  return scan;
}

/** @inline */
export function cellAt(scan: Scan, info: FeatureInfo, column: u32, bin: u32): Cell {
  return element<Cell>(scan.histogram + column * scan.columnBytes, info.firstCell + bin);
}

/** A stable insertion sort of `scan.order`. */
function sortCategories(scan: Scan, cells: usize, length: u32): void {
  const order = scan.order;
  const keys = scan.keys;
  const mean = load<f64>(scan.totals + (scan.leadColumn << 3)) / scan.hessian;
  for (let next: u32 = 0; next < length; next++) {
    const bin = <u32>load<u8>(order + next);
    const cell = element<Cell>(cells, bin);
    const key = (cell.gradient - cell.hessian * mean) / (cell.hessian + scan.smoothing);
    let at = next;
    for (; at > 0 && load<f64>(keys + ((at - 1) << 3)) > key; at--) {
      store<f64>(keys + (at << 3), load<f64>(keys + ((at - 1) << 3)));
      store<u8>(order + at, load<u8>(order + at - 1));
    }
    store<f64>(keys + (at << 3), key);
    store<u8>(order + at, bin);
  }
}

/**
 * Lists the occupied bins in `scan.order`, and returns their number. A numeric feature's bins ascend,
 * without the missing bin. Categories are sorted by (G − H·Ḡ)/(H + smoothing) (Fisher, 1958).
 */
export function orderBins(scan: Scan, info: FeatureInfo): u32 {
  const order = scan.order;
  const cells = changetype<usize>(cellAt(scan, info, scan.leadColumn, 0));
  let length: u32 = 0;
  // Every bin is written, and an empty one is then overwritten, since a branch on it would be unpredictable.
  for (let bin: u32 = info.categorical ? 0 : 1; bin < info.binCount; bin++) {
    store<u8>(order + length, bin);
    length += u32(element<Cell>(cells, bin).count !== 0);
  }
  if (info.categorical) sortCategories(scan, cells, length);
  return length;
}

/** Returns the leaf value w within the bounds that minimises 2Gw + 2α|w| + aw². */
function boundedValue(scan: Scan, gradient: f64, a: f64): f64 {
  const shrunk = gradient - min(max(gradient, -scan.l1), scan.l1);
  return min(max(-shrunk / a, scan.low), scan.high);
}

/** Returns f(parent) − f(own) for one side of a split, where f(w) = 2Gw + 2α|w| + aw². */
function lossReduction(scan: Scan, gradient: f64, a: f64, own: f64, parent: f64): f64 {
  return (
    (parent - own) * (2 * gradient + a * (parent + own)) + 2 * scan.l1 * (abs(parent) - abs(own))
  );
}

/** Returns the gain under bounds and an L1 penalty, or −1 if the sides' values go against `direction`. */
function constrainedScore(scan: Scan, a: f64, b: f64, direction: i32): f64 {
  const total = load<f64>(scan.totals);
  const gradient = load<f64>(scan.prefixes);
  const left = boundedValue(scan, gradient, a);
  const right = boundedValue(scan, total - gradient, b);
  if ((right - left) * <f64>direction < 0) return -1;
  const parent = boundedValue(scan, total, scan.hessian + scan.l2);
  return max(
    lossReduction(scan, gradient, a, left, parent) +
      lossReduction(scan, total - gradient, b, right, parent),
    0,
  );
}

/** The general scan. Updates `best` with the cuts after positions `first` to `length` − 1 of `order`. */
function scanInOrder(
  scan: Scan,
  info: FeatureInfo,
  first: u32,
  length: u32,
  missingLeft: bool,
  best: Candidate,
): void {
  const missing = cellAt(scan, info, 0, 0);
  let count = missingLeft ? missing.count : 0;
  let hessian = missingLeft ? missing.hessian : 0;
  for (let column: u32 = 0; column < scan.leafWidth; column++) {
    const start = missingLeft ? cellAt(scan, info, column, 0).gradient : 0;
    store<f64>(scan.prefixes + (column << 3), start);
  }
  for (let position: u32 = 0; position < length; position++) {
    const bin = <u32>load<u8>(scan.order + position);
    count += cellAt(scan, info, 0, bin).count;
    hessian += cellAt(scan, info, 0, bin).hessian;
    if (scan.count - count < scan.minCount || scan.hessian - hessian < scan.minHessian) return;
    const a = hessian + scan.l2;
    const b = scan.hessian - hessian + scan.l2;
    let squares: f64 = 0;
    for (let column: u32 = 0; column < scan.leafWidth; column++) {
      const prefix = scan.prefixes + (column << 3);
      const left = load<f64>(prefix) + cellAt(scan, info, column, bin).gradient;
      store<f64>(prefix, left);
      const difference = left * b - (load<f64>(scan.totals + (column << 3)) - left) * a;
      squares += difference * difference;
    }
    const onlyMissingGoRight = !missingLeft && count + missing.count === scan.count;
    // score = Σₖ (G_Lₖ·b − G_Rₖ·a)² / (a·b)
    const score = scan.constrained
      ? constrainedScore(scan, a, b, onlyMissingGoRight ? 0 : scan.direction)
      : squares / (a * b);
    if (
      position < first ||
      count < scan.minCount ||
      hessian < scan.minHessian ||
      score <= best.score
    )
      continue;
    best.score = score;
    best.bin = bin;
    best.missingLeft = u32(missingLeft);
  }
}

/**
 * The fast scan: the best score of a numeric feature with one gradient column, two bins at a time. The
 * score equals that of `scanInOrder` to the bit, so only the winning feature needs that slower scan.
 */
export function bestNumericScore(scan: Scan, info: FeatureInfo, missingLeft: bool): f64 {
  const size = <u32>offsetof<Cell>();
  const missing = cellAt(scan, info, 0, 0);
  const cells = changetype<usize>(missing);
  // The cuts after the cells from `first` to `last` leave enough rows and hessian on both sides.
  let first = cells;
  let last = cells + (info.binCount - 1) * size;
  let count = missingLeft ? 0 : missing.count;
  let hessian = missingLeft ? 0 : missing.hessian;
  for (; last > first && (count < scan.minCount || hessian < scan.minHessian); last -= size) {
    count += changetype<Cell>(last).count;
    hessian += changetype<Cell>(last).hessian;
  }
  // The lanes are G_L and H_L.
  let prefix = missingLeft ? v128.load(cells) : f64x2.splat(0);
  count = missingLeft ? missing.count : 0;
  do {
    first += size;
    if (first > last) return -1;
    prefix = f64x2.add(prefix, v128.load(first));
    count += changetype<Cell>(first).count;
  } while (
    count < scan.minCount ||
    f64x2.extract_lane(prefix, 1) < scan.minHessian ||
    changetype<Cell>(first).count === 0
  );

  const total = v128.load64_splat(scan.totals);
  const totalHessian = f64x2.splat(scan.hessian);
  const l2 = f64x2.splat(scan.l2);
  // The first step takes one or two cells, so that the rest come in pairs.
  let previous = prefix;
  if (((last - first) / size) & 1) {
    first += size;
    prefix = f64x2.add(prefix, v128.load(first));
  }
  let best = f64x2.splat(-1);
  for (let at = first; ; at += 2 * size) {
    const left = v128.shuffle<f64>(previous, prefix, 0, 2);
    const leftHessian = v128.shuffle<f64>(previous, prefix, 1, 3);
    const a = f64x2.add(leftHessian, l2);
    const b = f64x2.add(f64x2.sub(totalHessian, leftHessian), l2);
    // score = (G_L·b − G_R·a)² / (a·b), for two cuts at once
    const difference = f64x2.sub(f64x2.mul(left, b), f64x2.mul(f64x2.sub(total, left), a));
    best = f64x2.pmax(best, f64x2.div(f64x2.mul(difference, difference), f64x2.mul(a, b)));
    if (at === last) break;
    const next = v128.load(at, offsetof<Cell>());
    previous = f64x2.add(prefix, next);
    prefix = f64x2.add(prefix, f64x2.add(next, v128.load(at, 2 * offsetof<Cell>())));
  }
  return max(f64x2.extract_lane(best, 0), f64x2.extract_lane(best, 1));
}

/**
 * Scans with missing values on the right, then on the left. Given `binPositions`, tries only the drawn cut.
 * It returns the number of bins that it leaves in `scan.order`.
 */
export function scanFeature(
  scan: Scan,
  info: FeatureInfo,
  binPositions: usize,
  draw: u32,
  best: Candidate,
): u32 {
  const occupied = orderBins(scan, info);
  const first = binPositions
    ? drawnPosition(scan.order, occupied, info.categorical ? 0 : binPositions, draw)
    : 0;
  const length = binPositions ? min(occupied, first + 1) : occupied;
  scanInOrder(scan, info, first, length, false, best);
  if (!info.categorical && cellAt(scan, info, 0, 0).count > 0)
    scanInOrder(scan, info, first, length, true, best);
  return occupied;
}
