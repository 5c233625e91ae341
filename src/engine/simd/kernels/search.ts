// Finds each node's best split from its histogram, in two stages. `searchFeatures` scores every feature
// into `candidates`, and `describeSplit` picks the best one. scan.ts gives the scratch layout.
import { bestNumericScore, Candidate, cellAt, openScan, orderBins, scanFeature } from './scan';
import { Cell, element, FeatureInfo, scratchOf, Training } from './training';

@unmanaged
export class SearchJob {
  training: Training;
  /** HistogramTask [tasks] */
  builds: usize;
  /** SearchedNode [nodes] */
  nodes: usize;
  /** u32 [any] the nodes that no histogram task searches. */
  unsearched: usize;
  featuresPerTask: u32;
  tasksPerNode: u32;
  /** Candidate [nodes, features] */
  candidates: usize;
}

@unmanaged
export class SearchedNode {
  /** The grower's node, which the search does not read. */
  owner: usize;
  tree: u32;
  histogram: usize;
  /** The sibling's histogram, or 0. If it is given, `histogram` holds the parent's until `subtract`. */
  sibling: usize;
  /** u32 [features] the entries of `drawNodeFeatures`, or 0 to allow every feature. */
  allowed: usize;
  /** Out: the feature, or −1. */
  feature: i32;
  /** Out: u32 [2, 8] the occupied bins on the left, and on the right. */
  sides: usize;
  /** Out: Cell [2, leafWidth] the sums on each side. */
  sums: usize;
  /** The bounds on the node's value, in units of fixed-point gradient over fixed-point hessian. */
  low: f64;
  high: f64;
}

/** Histogram subtraction for one feature: node = parent − sibling (Ke et al., 2017). */
function subtract(training: Training, node: SearchedNode, info: FeatureInfo): void {
  const cellBytes = <u32>offsetof<Cell>();
  const bytes = info.binCount * cellBytes;
  for (let column: u32 = 0; column < training.leafWidth; column++) {
    const offset = (column * training.cells + info.firstCell) * cellBytes;
    const own = node.histogram + offset;
    const sibling = node.sibling + offset;
    let at: u32 = 0;
    for (; at + 16 <= bytes; at += 16) {
      v128.store(own + at, f64x2.sub(v128.load(own + at), v128.load(sibling + at)));
    }
    if (at < bytes) store<f64>(own + at, load<f64>(own + at) - load<f64>(sibling + at));
  }
}

/** Whether `bestNumericScore` applies. It finds only the score, and leaves the bin to `describeSplit`. */
/** @inline */
function hasFastScan(training: Training, info: FeatureInfo): bool {
  return !(
    info.categorical ||
    training.leafWidth > 1 ||
    training.binPositions ||
    training.monotone
  );
}

/** Writes the candidates of node `index` for features `first` to `end` − 1. */
export function searchFeatures(
  job: SearchJob,
  index: u32,
  first: u32,
  end: u32,
  thread: u32,
): void {
  const training = job.training;
  const node = element<SearchedNode>(job.nodes, index);
  const firstInfo = element<FeatureInfo>(training.featureInfo, first);
  if (node.sibling) subtract(training, node, firstInfo);
  const scan = openScan(
    training,
    node.histogram,
    node.tree,
    firstInfo,
    scratchOf(training, thread),
  );
  scan.low = node.low;
  scan.high = node.high;
  for (let feature = first; feature < end; feature++) {
    if (scan.constrained) scan.direction = <i32>load<i8>(training.monotone + feature);
    const info = element<FeatureInfo>(training.featureInfo, feature);
    if (node.sibling && feature > first) subtract(training, node, info);
    const best = element<Candidate>(job.candidates, index * training.features + feature);
    best.score = -1;
    const draw = node.allowed ? <u32>load<u8>(node.allowed + (feature << 2)) : 1;
    const binPositions = training.binPositions ? training.binPositions + (feature << 10) : 0;
    if (!draw) continue;
    if (hasFastScan(training, info)) {
      best.score = bestNumericScore(scan, info, false);
      if (cellAt(scan, info, 0, 0).count > 0)
        best.score = max(best.score, bestNumericScore(scan, info, true));
    } else scanFeature(scan, info, binPositions, draw, best);
  }
}

/** A task is `featuresPerTask` features of one node. */
export function searchSplits(job: SearchJob, task: u32, thread: u32): void {
  const index = load<u32>(job.unsearched + ((task / job.tasksPerNode) << 2));
  const first = (task % job.tasksPerNode) * job.featuresPerTask;
  const end = min(first + job.featuresPerTask, job.training.features);
  searchFeatures(job, index, first, end, thread);
}

/** Of two features whose scores tie, the one with the higher priority wins. */
function priority(node: SearchedNode, feature: u32): u32 {
  return node.allowed ? load<u32>(node.allowed + (feature << 2)) >> 8 : 0;
}

/** A task is one node: picks its best feature, and writes out the two sides. */
export function describeSplit(job: SearchJob, index: u32, thread: u32): void {
  const training = job.training;
  const node = element<SearchedNode>(job.nodes, index);
  const candidates = changetype<usize>(
    element<Candidate>(job.candidates, index * training.features),
  );
  let feature: u32 = 0;
  for (let other: u32 = 1; other < training.features; other++) {
    const score = element<Candidate>(candidates, other).score;
    const top = element<Candidate>(candidates, feature).score;
    if (score > top || (score === top && priority(node, other) > priority(node, feature)))
      feature = other;
  }
  const best = element<Candidate>(candidates, feature);
  const found = best.score >= 0;
  node.feature = found ? feature : -1;

  const width = training.leafWidth;
  const info = element<FeatureInfo>(training.featureInfo, feature);
  const scan = openScan(training, node.histogram, node.tree, info, scratchOf(training, thread));
  const needsBin = found && hasFastScan(training, info);
  if (needsBin) best.score = -1;
  let length = needsBin ? scanFeature(scan, info, 0, 1, best) : orderBins(scan, info);
  const missingIsLast = !info.categorical && cellAt(scan, info, 0, 0).count > 0;
  if (missingIsLast) store<u8>(scan.order + length++, 0);
  memory.fill(node.sides, 0, 64);
  memory.fill(node.sums, 0, 2 * width * offsetof<Cell>());
  let side: u32 = 0;
  for (let position: u32 = 0; position < length; position++) {
    const bin = <u32>load<u8>(scan.order + position);
    if (bin === 0 && missingIsLast && best.missingLeft) side = 0;
    const word = node.sides + (side << 5) + ((bin >> 5) << 2);
    store<u32>(word, load<u32>(word) | (1 << (bin & 31)));
    for (let column: u32 = 0; column < width; column++) {
      const cell = cellAt(scan, info, column, bin);
      const sums = element<Cell>(node.sums, side * width + column);
      sums.gradient += cell.gradient;
      sums.hessian += cell.hessian;
      sums.count += cell.count;
    }
    if (found && bin === best.bin) side = 1;
  }
}
