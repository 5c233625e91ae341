// Path-dependent TreeSHAP (Lundberg et al., 2020). Like Linear TreeShap (Yu et al., 2022), it carries
// a polynomial through the tree as its values at a few points.
//
// Let each feature be known with probability t. A split then sends a row left with probability
// p(t) = share + pull · a(t), where
//   share  is the left child's part of the training weight;
//   pull   is (1 if the row goes left, else 0) − share, or 0 if the row left this path at an earlier
//          split on the same feature;
//   a(t)   = t / (t + z·(1 − t)) is the chance that the feature is known, given that the path was
//          followed so far; z is the product of the shares of its earlier splits on that feature.
// A feature's Shapley value is the integral, over t from 0 to 1, of the sum over its splits of
//   reach(t) · pull · a′(t) · (left mean(t) − right mean(t)),
// where reach is the probability of arriving at the split, and mean is a subtree's expected output.
// That sum is a polynomial, which the tree's Gauss-Legendre rule integrates exactly.
//
// A task is a block of rows and one output. Its rows visit every split together, two to a vector.
// Scratch, as sized by `scratchBytes` in ../shap.ts:
//   x             f64 [features, rows]
//   sums          f64 [features, rows]  the Shapley values so far
//   lastBranches  u32 [features]        the path's latest Branch on each feature
//   rootBranch    Branch
//   frames        ShapFrame [depth]
import { CATEGORICAL, categoryGoesRight, LEFT_AT, MISSING_RIGHT, TEST_AT } from './traverse';

@unmanaged
class ShapJob {
  /** f64 [rows, features], coded. */
  x: usize;
  rows: u32;
  features: u32;
  /** The arrays of a PackedForest and a ShapPlan. */
  roots: usize;
  nodes: usize;
  sets: usize;
  shares: usize;
  constants: usize;
  /** u32 [trees] the number of quadrature points of each tree. */
  points: usize;
  /** u32 [trees] the address of each tree's rule, f64 [points, 2] t and weight. */
  rules: usize;
  firstTree: u32;
  endTree: u32;
  groups: u32;
  leafWidth: u32;
  /** f64 [rows, groups · leafWidth, features], to which the kernel adds. */
  out: usize;
  /** An even number, since a vector holds two rows. */
  rowsPerTask: u32;
  scratch: usize;
  threadBytes: u32;
  frameBytes: u32;
  branchBytes: u32;
}

// A Branch is the edge into a node:
//   z        f64
//   follows  mask [rows], from FOLLOWS_AT  whether the row took this path at every split on the feature
//   curve    f64 [rows / 2, points, 2]     weight · reach on the way down, the node's mean on the way up
const FOLLOWS_AT = 16;

/** A split on the current path. From PULLS_AT come f64 [rows] pulls, [points, 2] a and a′, and two Branches. */
@unmanaged
class ShapFrame {
  node: u32;
  /** Where the node's own curve is. */
  curve: usize;
  /** The last Branch on the same feature. */
  earlier: usize;
  childrenSeen: u32;
}
const PULLS_AT = 16;

/** @inline */
function branchOf(job: ShapJob, frame: ShapFrame, side: u32): usize {
  return changetype<usize>(frame) + job.frameBytes - (2 - side) * job.branchBytes;
}

/** Sets the pulls, a and a′, and each Branch's z and mask. `cells` is the split's feature in x. */
function evaluateSplit(
  job: ShapJob,
  frame: ShapFrame,
  cells: usize,
  rowBytes: u32,
  rule: usize,
  points: u32,
): void {
  const node = job.nodes + (frame.node << 4);
  const test = load<u32>(node, TEST_AT);
  const share = load<f64>(job.shares + (frame.node << 3));
  const left = branchOf(job, frame, 0);
  const right = branchOf(job, frame, 1);
  const earlier = frame.earlier;
  const pulls = changetype<usize>(frame) + PULLS_AT;

  const z = load<f64>(earlier);
  store<f64>(left, z * share);
  store<f64>(right, z * (1 - share));
  for (let at: u32 = 0; at < points << 4; at += 16) {
    const t = load<f64>(rule + at);
    // a = t / (t + z·(1 − t)), and a′ = z / (t + z·(1 − t))²
    const inverse = 1 / (t + z * (1 - t));
    store<f64>(pulls + rowBytes + at, t * inverse);
    store<f64>(pulls + rowBytes + at, z * inverse * inverse, 8);
  }

  let threshold = v128.load_splat<f64>(node);
  if (test & CATEGORICAL) {
    // Write each row's side as 0 or 1, so that the numeric comparison below serves categories too.
    for (let at: u32 = 0; at < rowBytes; at += 8)
      store<f64>(pulls + at, <f64>categoryGoesRight(job.sets, node, load<f64>(cells + at)));
    cells = pulls;
    threshold = f64x2.splat(0.5);
  }
  const missingLeft = i64x2.splat(test & MISSING_RIGHT ? 0 : -1);
  const shares = f64x2.splat(share);
  const one = f64x2.splat(1);
  for (let at: u32 = 0; at < rowBytes; at += 16) {
    const value = v128.load(cells + at);
    const goesLeft = v128.or(
      f64x2.le(value, threshold),
      v128.and(f64x2.ne(value, value), missingLeft),
    );
    const follows = v128.load(earlier + at, FOLLOWS_AT);
    v128.store(left + at, v128.and(follows, goesLeft), FOLLOWS_AT);
    v128.store(right + at, v128.andnot(follows, goesLeft), FOLLOWS_AT);
    v128.store(pulls + at, v128.and(follows, f64x2.sub(v128.and(goesLeft, one), shares)));
  }
}

/** Divides the node's reach between its children: reach · p(t) goes left, and the rest goes right. */
function divideReach(job: ShapJob, frame: ShapFrame, rowBytes: u32, points: u32): void {
  const share = v128.load_splat<f64>(job.shares + (frame.node << 3));
  const pulls = changetype<usize>(frame) + PULLS_AT;
  const table = pulls + rowBytes;
  const tableEnd = table + (points << 4);
  const own = frame.curve;
  const left = branchOf(job, frame, 0) + FOLLOWS_AT + rowBytes;
  const right = branchOf(job, frame, 1) + FOLLOWS_AT + rowBytes;
  let at: u32 = 0;
  for (let pair = pulls; pair < table; pair += 16) {
    const pull = v128.load(pair);
    let point = table;
    do {
      const reach = v128.load(own + at);
      const p = f64x2.add(share, f64x2.mul(pull, v128.load_splat<f64>(point)));
      const leftReach = f64x2.mul(reach, p);
      v128.store(left + at, leftReach);
      v128.store(right + at, f64x2.sub(reach, leftReach));
      at += 16;
      point += 16;
    } while (point < tableEnd);
  }
}

/**
 * Adds the split's term to its feature's `sums`, and replaces the node's reach with its mean. A
 * child's constant is NaN if its mean is a curve.
 */
function mergeMeans(
  job: ShapJob,
  frame: ShapFrame,
  sums: usize,
  rowBytes: u32,
  points: u32,
  leftConstant: f64,
  rightConstant: f64,
): void {
  const share = v128.load_splat<f64>(job.shares + (frame.node << 3));
  const pulls = changetype<usize>(frame) + PULLS_AT;
  const table = pulls + rowBytes;
  const tableEnd = table + (points << 4);
  let own = frame.curve;
  let left = branchOf(job, frame, 0) + FOLLOWS_AT + rowBytes;
  let right = branchOf(job, frame, 1) + FOLLOWS_AT + rowBytes;
  // A constant is a curve that is read with a step of 0.
  const leftStep = isNaN(leftConstant) ? 16 : 0;
  const rightStep = isNaN(rightConstant) ? 16 : 0;
  if (leftStep === 0) v128.store(left, f64x2.splat(leftConstant));
  if (rightStep === 0) v128.store(right, f64x2.splat(rightConstant));
  for (let pair = pulls; pair < table; pair += 16, sums += 16) {
    const pull = v128.load(pair);
    let integral = f64x2.splat(0);
    let point = table;
    do {
      const rightMean = v128.load(right);
      const gap = f64x2.sub(v128.load(left), rightMean);
      const slope = f64x2.mul(v128.load(own), v128.load_splat<f64>(point, 8));
      integral = f64x2.add(integral, f64x2.mul(slope, gap));
      const p = f64x2.add(share, f64x2.mul(pull, v128.load_splat<f64>(point)));
      // mean = p · left mean + (1 − p) · right mean
      v128.store(own, f64x2.add(rightMean, f64x2.mul(p, gap)));
      own += 16;
      left += leftStep;
      right += rightStep;
      point += 16;
    } while (point < tableEnd);
    v128.store(sums, f64x2.add(v128.load(sums), f64x2.mul(pull, integral)));
  }
}

/** Visits the tree depth first on an explicit stack, since a tree may be deeper than the call stack. */
function explainTree(job: ShapJob, tree: u32, column: u32, x: usize, rowBytes: u32): void {
  const sums = x + job.features * rowBytes;
  const lastBranches = sums + job.features * rowBytes;
  const rootBranch = lastBranches + (((job.features + 3) & ~3) << 2);
  const constants = job.constants + (column << 3);
  const leafBytes = job.leafWidth << 3;
  const root = load<u32>(job.roots + (tree << 2));
  const points = load<u32>(job.points + (tree << 2));
  const rule = load<usize>(job.rules + (tree << 2));
  if (points === 0 || !isNaN(load<f64>(constants + root * leafBytes))) return;

  let frame = changetype<ShapFrame>(rootBranch + job.branchBytes);
  frame.node = root;
  frame.curve = rootBranch + FOLLOWS_AT + rowBytes;
  frame.childrenSeen = 0;
  for (let pair: u32 = 0, at = frame.curve; pair < rowBytes; pair += 16) {
    for (let point: u32 = 0; point < points; point++, at += 16)
      v128.store(at, v128.load_splat<f64>(rule + (point << 4), 8));
  }

  while (true) {
    const node = job.nodes + (frame.node << 4);
    const feature = load<u32>(node, TEST_AT) >> 2;
    const left = load<u32>(node, LEFT_AT);
    const leftConstant = load<f64>(constants + left * leafBytes);
    const rightConstant = load<f64>(constants + (left + 1) * leafBytes);
    const lastBranch = lastBranches + (feature << 2);
    let side = frame.childrenSeen;
    if (side === 0) {
      frame.earlier = load<usize>(lastBranch);
      evaluateSplit(job, frame, x + feature * rowBytes, rowBytes, rule, points);
      if (isNaN(leftConstant) || isNaN(rightConstant)) divideReach(job, frame, rowBytes, points);
      if (!isNaN(leftConstant)) side = 1;
    }
    if (side === 1 && !isNaN(rightConstant)) side = 2;
    if (side < 2) {
      const branch = branchOf(job, frame, side);
      store<usize>(lastBranch, branch);
      frame.childrenSeen = side + 1;
      frame = changetype<ShapFrame>(changetype<usize>(frame) + job.frameBytes);
      frame.node = left + side;
      frame.curve = branch + FOLLOWS_AT + rowBytes;
      frame.childrenSeen = 0;
      continue;
    }
    const own = sums + feature * rowBytes;
    mergeMeans(job, frame, own, rowBytes, points, leftConstant, rightConstant);
    store<usize>(lastBranch, frame.earlier);
    if (frame.node === root) return;
    frame = changetype<ShapFrame>(changetype<usize>(frame) - job.frameBytes);
  }
}

export function shap(job: ShapJob, task: u32, thread: u32): void {
  const features = job.features;
  const outputs = job.groups * job.leafWidth;
  const output = task % outputs;
  const first = (task / outputs) * job.rowsPerTask;
  const rows = min(job.rowsPerTask, job.rows - first);
  // An odd row is paired with a copy of itself.
  const lanes = (rows + 1) & ~1;
  const rowBytes = lanes << 3;
  const x = job.scratch + thread * job.threadBytes;
  const sums = x + features * rowBytes;
  const lastBranches = sums + features * rowBytes;
  const rootBranch = lastBranches + (((features + 3) & ~3) << 2);

  for (let row: u32 = 0; row < lanes; row++) {
    const cells = job.x + (((first + min(row, rows - 1)) * features) << 3);
    for (let feature: u32 = 0; feature < features; feature++)
      store<f64>(x + feature * rowBytes + (row << 3), load<f64>(cells + (feature << 3)));
  }
  memory.fill(sums, 0, features * rowBytes);
  for (let feature: u32 = 0; feature < features; feature++)
    store<usize>(lastBranches + (feature << 2), rootBranch);
  store<f64>(rootBranch, 1);
  memory.fill(rootBranch + FOLLOWS_AT, 0xff, rowBytes);

  for (let tree = job.firstTree + output / job.leafWidth; tree < job.endTree; tree += job.groups)
    explainTree(job, tree, output % job.leafWidth, x, rowBytes);

  for (let row: u32 = 0; row < rows; row++) {
    let at = job.out + ((((first + row) * outputs + output) * features) << 3);
    for (let feature: u32 = 0; feature < features; feature++, at += 8)
      store<f64>(at, load<f64>(at) + load<f64>(sums + feature * rowBytes + (row << 3)));
  }
}
