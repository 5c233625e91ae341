// Precomputes the per-node and per-tree values that the SHAP kernel needs besides the packed forest.
import { sum } from '../../core/math.js';
import { LEAF, type Tree, treeDepth } from '../../tree/tree.js';
import { packForest } from '../packed-forest.js';
import type { ResidentForest } from '../resident-forest.js';

export interface ShapPlan {
  /** [nodes] the fraction of a split's training weight that went left. */
  readonly shares: Float64Array;
  /** [nodes, leafWidth] what every leaf under the node adds if they all agree, or else NaN. */
  readonly constants: Float64Array;
  /** [trees] the fewest Gauss-Legendre points that integrate the tree's polynomial exactly. */
  readonly points: Uint32Array;
  /** The depth of the deepest tree. */
  readonly depth: number;
  /** [outputs] the sum of the trees' means. */
  readonly means: Float64Array;
}

/** Returns w_L / (w_L + w_R), or ½ if neither child has any weight. */
function leftShare({ weight, left }: Tree, node: number): number {
  const first = Math.max(weight[left[node]], 0);
  const second = Math.max(weight[left[node] + 1], 0);
  return first === second ? 0.5 : 1 / (1 + second / first);
}

/** Returns the most distinct features on any path. `uses` is [features] scratch, zero before and after. */
function maxPathFeatures({ feature, left }: Tree, uses: Int32Array): number {
  let distinct = 0;
  let most = 0;
  // In this depth-first stack, ~node marks the return from the node's subtree.
  const pending = [0];
  for (let node = pending.pop(); node !== undefined; node = pending.pop()) {
    if (node < 0) distinct -= Number(--uses[feature[~node]] === 0);
    else if (feature[node] !== LEAF) {
      distinct += Number(uses[feature[node]]++ === 0);
      most = Math.max(most, distinct);
      pending.push(~node, left[node], left[node] + 1);
    }
  }
  return most;
}

export function planShap(resident: ResidentForest): ShapPlan {
  const { trees, groups, leafWidth, categoryCounts, votes } = resident.forest;
  const { roots, values } = resident.onHost(packForest);
  const totalVote = votes ? sum(votes.weights) : 1;
  const shares = new Float64Array(values.length / leafWidth);
  const constants = values.map((value) => value / totalVote);
  const means = new Float64Array(groups * leafWidth);
  let depth = 0;
  for (const [index, tree] of trees.entries()) {
    const root = roots[index];
    const own = constants.subarray(root * leafWidth, (root + tree.feature.length) * leafWidth);
    const nodeMeans = own.slice();
    for (let node = tree.feature.length - 1; node >= 0; node--) {
      if (tree.feature[node] === LEAF) continue;
      const share = leftShare(tree, node);
      shares[root + node] = share;
      for (let k = 0; k < leafWidth; k++) {
        const at = node * leafWidth + k;
        const left = tree.left[node] * leafWidth + k;
        const right = left + leafWidth;
        own[at] = own[left] === own[right] ? own[left] : NaN;
        nodeMeans[at] = share * nodeMeans[left] + (1 - share) * nodeMeans[right];
      }
    }
    for (let k = 0; k < leafWidth; k++) means[(index % groups) * leafWidth + k] += nodeMeans[k];
    depth = Math.max(depth, treeDepth(tree));
  }
  const uses = new Int32Array(categoryCounts.length);
  // With d features on a path the integrand's degree is d − 1, and n points are exact to 2n − 1.
  const points = Uint32Array.from(trees, (tree) => Math.ceil(maxPathFeatures(tree, uses) / 2));
  return { shares, constants, points, depth, means };
}

/** Newton's method finds a root of a Legendre polynomial to float64 precision within this many steps. */
const NEWTON_STEPS = 6;

/** Returns [size, 2] the points and weights of the Gauss-Legendre rule on [0, 1]. */
export function gaussLegendre(size: number): Float64Array {
  const rule = new Float64Array(2 * size);
  for (let point = 0; point < size; point++) {
    let root = Math.cos((Math.PI * (point + 0.75)) / (size + 0.5));
    let slope = 0;
    for (let step = 0; step < NEWTON_STEPS; step++) {
      let lower = 1;
      let value = root;
      // n·Pₙ = (2n − 1)·x·Pₙ₋₁ − (n − 1)·Pₙ₋₂
      for (let n = 2; n <= size; n++) {
        const next = ((2 * n - 1) * root * value - (n - 1) * lower) / n;
        lower = value;
        value = next;
      }
      slope = (size * (lower - root * value)) / (1 - root * root);
      root -= value / slope;
    }
    rule[2 * point] = (1 - root) / 2;
    rule[2 * point + 1] = 1 / ((1 - root * root) * slope * slope);
  }
  return rule;
}
