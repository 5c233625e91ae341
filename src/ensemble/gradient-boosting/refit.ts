// Refits leaf values to minimise the loss itself, for losses whose gradient says little about an
// error's size (Friedman, 2001, section 4). The rows stay in the engine, which returns a histogram
// of each leaf's residuals on a grid. Each pass centres a finer grid on the last estimate.
import { clamp, sum } from '../../core/math.js';
import type { LeafRule } from '../../loss/loss.js';
import {
  GRID_MIDDLE,
  GRID_POINTS,
  type GrowthPolicy,
  type NodeRecords,
  type NodeSums,
  type RowOperations,
} from '../../tree/contract.js';
import { type Bounds, UNBOUNDED } from '../../tree/gain.js';
import { divideBounds, splitDirection } from '../../tree/monotone.js';
import { sideStart, treeSpan } from '../../tree/records.js';
import { LEAF } from '../../tree/tree.js';

/** A typical scaled residual is 1, so the first grid spans ±8 typical residuals. */
const FIRST_SPACING = 2 ** -4;
/**
 * Each pass refines the grid by this factor. The quantile is within one point of the estimate, and
 * the next grid spans two points either way.
 */
const ZOOM = 64;
/** The finest spacing is about float32's resolution. */
const FINEST = 2 ** -22;
const MAX_PASSES = 24;
/** Fractions of a leaf's weight that differ by less than this count as equal. */
const TIE = 1e-6;

/** The search for one leaf's value. `centre` is the estimate so far, and its grid's centre. */
interface LeafSearch {
  readonly leaf: number;
  /** The quantile to find, in (0, 1). */
  readonly level: number;
  /** Whether to take the highest of several minimisers, and not the lowest. */
  readonly takesHighest: boolean;
  /** Huber's δ, or 0 for the quantile loss. */
  readonly delta: number;
  centre: number;
  spacing: number;
}

/** Returns the first grid point at which the cumulative mass reaches `level` of the total. */
function quantilePoint({ level, takesHighest }: LeafSearch, masses: Float64Array): number {
  let wanted = (level + (takesHighest ? TIE : -TIE) * Math.min(level, 1 - level)) * sum(masses);
  let point = 0;
  for (wanted -= masses[0]; wanted > 0 && point + 1 < GRID_POINTS; ) wanted -= masses[++point];
  return point;
}

/**
 * Moves each `centre` to its leaf's quantile. A quantile at the grid's end widens the next grid.
 */
async function findQuantiles(rows: RowOperations, searches: readonly LeafSearch[]): Promise<void> {
  let open = searches;
  for (let pass = 0; pass < MAX_PASSES && open.length > 0; pass++) {
    const masses = await rows.histogramResiduals(open);
    open = open.filter((search, index) => {
      const point = quantilePoint(search, masses[index]);
      search.centre += (point - GRID_MIDDLE) * search.spacing;
      const isInside = point > 0 && point + 1 < GRID_POINTS;
      // Huber's search only starts from the median, which therefore need not be exact.
      const precision = Math.max(search.delta / 4 || FINEST, FINEST * Math.abs(search.centre));
      if (isInside && search.spacing <= precision) return false;
      search.spacing *= isInside ? 1 / ZOOM : ZOOM;
      return true;
    });
  }
}

/** Finds by bisection the v at which Σ mass · clip(point − v, ±δ) is 0. */
function huberCentre({ centre, spacing, delta }: LeafSearch, masses: Float64Array): number {
  let [low, high] = [-1.5 * delta, 1.5 * delta];
  while (high - low > FINEST * delta) {
    const middle = (low + high) / 2;
    let clippedSum = 0;
    for (let point = 0; point < GRID_POINTS; point++)
      clippedSum += masses[point] * clamp((point - GRID_MIDDLE) * spacing - middle, -delta, delta);
    if (clippedSum === 0) return centre + middle;
    if (clippedSum > 0) low = middle;
    else high = middle;
  }
  return centre + (low + high) / 2;
}

/** Gives inner nodes the mean of their leaves, and clips the values that break a monotone constraint. */
function completeValues(
  { feature, left, sides, hessian }: NodeRecords & NodeSums,
  values: Float64Array,
  policy: GrowthPolicy,
): Float64Array {
  // [nodes] the range of the leaf values below each node.
  const [lowest, highest] = [values.slice(), values.slice()];
  for (let node = values.length - 1; node >= 0; node--) {
    if (feature[node] === LEAF) continue;
    const [a, b] = [left[node], left[node] + 1];
    lowest[node] = Math.min(lowest[a], lowest[b]);
    highest[node] = Math.max(highest[a], highest[b]);
    values[node] = (values[a] * hessian[a] + values[b] * hessian[b]) / hessian[node];
  }
  const bounds = new Array<Bounds>(values.length).fill(UNBOUNDED);
  for (let node = 0; node < values.length; node++) {
    values[node] = clamp(values[node], ...bounds[node]);
    if (feature[node] === LEAF) continue;
    const direction = splitDirection(policy, feature[node], sides.subarray(sideStart(node, 1)));
    const [lower, upper] =
      direction < 0 ? [left[node] + 1, left[node]] : [left[node], left[node] + 1];
    // The bound lies between the two sides' nearest leaves, so no leaf is clipped unless they overlap.
    const [a, b] = [highest[lower], lowest[upper]];
    const middle = clamp((values[lower] + values[upper]) / 2, Math.min(a, b), Math.max(a, b));
    bounds.splice(
      left[node],
      2,
      ...divideBounds(bounds[node], direction, clamp(middle, ...bounds[node])),
    );
  }
  return values;
}

/**
 * Returns [nodes] values, in which each leaf has the v that minimises Σ L(y, F + v) over its rows.
 */
export async function refitLeaves(
  rows: RowOperations,
  nodes: NodeRecords & NodeSums,
  rule: LeafRule,
  policy: GrowthPolicy,
): Promise<Float64Array> {
  const searches: LeafSearch[] = [];
  for (const tree of nodes.roots.keys()) {
    const [level, delta] =
      rule.kind === 'huber' ? [0.5, rule.deltas[tree]] : [rule.levels[tree], 0];
    for (let [leaf, end] = treeSpan(nodes, tree); leaf < end; leaf++) {
      if (nodes.feature[leaf] !== LEAF || nodes.count[leaf] === 0) continue;
      // Of several minimisers, a median takes the one nearest to 0, and another quantile the outermost.
      const takesHighest = level === 0.5 ? nodes.gradient[leaf] > 0 : level > 0.5;
      searches.push({ leaf, level, takesHighest, delta, centre: 0, spacing: FIRST_SPACING });
    }
  }
  await findQuantiles(rows, searches);
  if (rule.kind === 'huber') {
    // Huber's minimiser is within δ of the median, and residuals beyond 2δ are all clipped alike.
    for (const search of searches) search.spacing = search.delta / 48;
    for (const [index, masses] of (await rows.histogramResiduals(searches)).entries())
      searches[index].centre = huberCentre(searches[index], masses);
  }
  const values = new Float64Array(nodes.feature.length);
  for (const { leaf, centre } of searches) values[leaf] = centre;
  return completeValues(nodes, values, policy);
}
