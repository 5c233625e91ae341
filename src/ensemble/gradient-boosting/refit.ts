// Leaf values that minimise the loss itself, for losses whose gradient says little of an error's size.
// Rows stay in the engine, which tallies their residuals on a grid that closes in on the answer.
import { clamp, spans, sum } from '../../core/math.js';
import type { Loss } from '../../loss/loss.js';
import { directionOf, divideBounds } from '../../tree/constraints.js';
import {
  GRID_MIDDLE,
  GRID_POINTS,
  type Trainer,
  type TrainingTask,
  UNBOUNDED,
} from '../../tree/contract.js';
import { type GrowingNode, keptNodes, leafParts } from '../../tree/growing-node.js';

/** A typical scaled residual is 1, so the first grid spans ±8 of them. */
const FIRST_SPACING = 2 ** -4;
/** The answer is within a point of the best one, and the next grid spans two either way. */
const ZOOM = 64;
/** About float32's resolution. */
const FINEST = 2 ** -22;
const MAX_PASSES = 24;
const GRIDS_PER_CALL = 4096;
/** Shares of a leaf's weight that differ by less than this are equal. */
const TIE = 1e-6;

interface Search {
  readonly leaf: GrowingNode;
  readonly parts: GrowingNode[];
  centre: number;
  spacing: number;
  masses: Float64Array;
}

async function tally(trainer: Trainer, searches: readonly Search[]): Promise<void> {
  for (const search of searches) search.masses = new Float64Array(GRID_POINTS);
  const grids = searches.flatMap((search) => search.parts.map((node) => ({ ...search, node })));
  for (const span of spans(grids.length, GRIDS_PER_CALL)) {
    const batch = grids.slice(...span);
    for (const [index, masses] of (await trainer.tallyResiduals(batch)).entries()) {
      for (let point = 0; point < GRID_POINTS; point++) batch[index].masses[point] += masses[point];
    }
  }
}

/** Of several minimisers, a quantile takes the outermost, and a median the one nearest to 0. */
function quantilePoint({ leaf, masses }: Search, level: number): number {
  const takesHighest = level === 0.5 ? leaf.sums.gradients[0] > 0 : level > 0.5;
  let wanted = (level + (takesHighest ? TIE : -TIE) * Math.min(level, 1 - level)) * sum(masses);
  let point = 0;
  for (wanted -= masses[0]; wanted > 0 && point + 1 < GRID_POINTS; ) wanted -= masses[++point];
  return point;
}

/** Leaves each search's centre at its quantile, to within `precision`. */
async function findQuantiles(
  trainer: Trainer,
  searches: readonly Search[],
  levelOf: (tree: number) => number,
  precision: (search: Search) => number,
): Promise<void> {
  let open = searches;
  for (let pass = 0; pass < MAX_PASSES && open.length > 0; pass++) {
    await tally(trainer, open);
    open = open.filter((search) => {
      const point = quantilePoint(search, levelOf(search.leaf.tree));
      search.centre += (point - GRID_MIDDLE) * search.spacing;
      const isInside = point > 0 && point + 1 < GRID_POINTS;
      if (
        isInside &&
        search.spacing <= Math.max(precision(search), FINEST * Math.abs(search.centre))
      )
        return false;
      search.spacing *= isInside ? 1 / ZOOM : ZOOM;
      return true;
    });
  }
}

/** The v at which Σ mass · clip(point − v, ±δ) is 0. */
function huberCentre({ centre, spacing, masses }: Search, delta: number): number {
  let [low, high] = [-1.5 * delta, 1.5 * delta];
  while (high - low > FINEST * delta) {
    const middle = (low + high) / 2;
    let pull = 0;
    for (let point = 0; point < GRID_POINTS; point++)
      pull += masses[point] * clamp((point - GRID_MIDDLE) * spacing - middle, -delta, delta);
    if (pull === 0) return centre + middle;
    if (pull > 0) low = middle;
    else high = middle;
  }
  return centre + (low + high) / 2;
}

async function findValues(
  trainer: Trainer,
  { kernel, parameters }: Loss,
  searches: readonly Search[],
): Promise<void> {
  const parametersOf = (tree: number): readonly number[] => parameters?.(tree) ?? [];
  if (kernel === 'pinball')
    return findQuantiles(
      trainer,
      searches,
      (tree) => parametersOf(tree)[0] / sum(parametersOf(tree)),
      () => FINEST,
    );
  // Huber's minimiser is within δ of the median, and no residual 2δ from that pulls harder than another.
  const deltaOf = ({ leaf }: Search): number => parametersOf(leaf.tree)[0];
  await findQuantiles(
    trainer,
    searches,
    () => 0.5,
    (search) => deltaOf(search) / 4,
  );
  for (const search of searches) search.spacing = deltaOf(search) / 48;
  await tally(trainer, searches);
  for (const search of searches) search.centre = huberCentre(search, deltaOf(search));
}

/** Gives inner nodes the mean of their leaves, and clips the leaves that break a monotone constraint. */
function completeTree(
  root: GrowingNode,
  task: TrainingTask,
  values: Map<GrowingNode, number>,
): void {
  const nodes = keptNodes(root);
  const valueFor = (node: GrowingNode): number => values.get(node) ?? 0;
  const ranges = new Map<GrowingNode, number[]>();
  const rangeOf = (node: GrowingNode): number[] =>
    ranges.get(node) ?? [valueFor(node), valueFor(node)];
  for (const node of [...nodes].reverse()) {
    if (!node.kept || !node.children) continue;
    const ends = node.children.flatMap(rangeOf);
    ranges.set(node, [Math.min(...ends), Math.max(...ends)]);
    values.set(
      node,
      sum(node.children.map((child) => valueFor(child) * child.sums.hessian)) / node.sums.hessian,
    );
  }
  const bounds = new Map([[root, UNBOUNDED]]);
  for (const node of nodes) {
    const own = bounds.get(node) ?? UNBOUNDED;
    values.set(node, clamp(valueFor(node), ...own));
    if (!node.kept || !node.children || !node.split) continue;
    const direction = directionOf(node.split, task);
    const [lower, upper] = direction < 0 ? [...node.children].reverse() : node.children;
    // Between the two sides' nearest leaves, so that none is clipped unless they overlap.
    const [a, b] = [rangeOf(lower)[1], rangeOf(upper)[0]];
    const middle = clamp((valueFor(lower) + valueFor(upper)) / 2, Math.min(a, b), Math.max(a, b));
    for (const [side, each] of divideBounds(own, direction, clamp(middle, ...own)).entries())
      bounds.set(node.children[side], each);
  }
}

export function needsRefit({ kernel }: Loss): boolean {
  return kernel === 'pinball' || kernel === 'huber';
}

/** The value of every node of the finished trees. */
export async function refitLeaves(
  trainer: Trainer,
  task: TrainingTask,
  roots: readonly GrowingNode[],
): Promise<(node: GrowingNode) => number> {
  const searches = new Map<GrowingNode, Search>();
  for (const { part, leaf } of roots.flatMap(leafParts)) {
    if (leaf.sums.count > 0 && !searches.get(leaf)?.parts.push(part))
      searches.set(leaf, {
        leaf,
        parts: [part],
        centre: 0,
        spacing: FIRST_SPACING,
        masses: new Float64Array(),
      });
  }
  await findValues(trainer, task.objective.loss, [...searches.values()]);
  const values = new Map([...searches].map(([leaf, { centre }]) => [leaf, centre]));
  for (const root of roots) completeTree(root, task, values);
  return (node) => values.get(node) ?? 0;
}
