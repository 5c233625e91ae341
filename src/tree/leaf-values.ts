// Reads the values of a tree's nodes, whether it holds them all or only its leaves' classes.
import { EnsembleError } from '../core/errors.js';
import { argMax } from '../core/math.js';
import { LEAF, type Tree } from './tree.js';

export function leafWidthOf({ sparse, value, feature }: Tree): number {
  return sparse?.width ?? value.length / feature.length;
}

/** Whether the tree is from `compact`, and so has no counts, weights, gains or inner values. */
export const isCompact = (tree: Tree): boolean => tree.weight.length === 0;

/** Throws if the tree is compact. `what` is the subject of the message. */
export function checkNotCompact(tree: Tree | undefined, what: string): void {
  if (!tree || !isCompact(tree)) return;
  throw new EnsembleError(
    'INVALID_MODEL',
    `${what} needs the counts and gains that a compact model lacks. Use the model that it was made from.`,
  );
}

/** Calls `use` for each output of a leaf that is not 0. In a `hard` vote, the largest is 1 and alone. */
export function visitLeaf(
  { sparse, value }: Tree,
  leaf: number,
  width: number,
  hard: boolean | undefined,
  use: (output: number, value: number) => void,
): void {
  const start = sparse ? sparse.start[leaf] : leaf * width;
  const end = sparse ? sparse.start[leaf + 1] : start + width;
  if (hard) {
    const best = argMax(value, start, end - start);
    use(sparse ? (end > start ? sparse.output[start + best] : 0) : best, 1);
    return;
  }
  for (let at = start; at < end; at++)
    if (value[at] !== 0) use(sparse ? sparse.output[at] : at - start, value[at]);
}

/** Returns [nodes, leafWidth]. In a sparse tree, an inner node gets its children's weighted mean. */
export function denseValues(tree: Tree): Float64Array {
  const { sparse, feature, left, weight } = tree;
  if (!sparse) return tree.value;
  const { width } = sparse;
  const values = new Float64Array(feature.length * width);
  for (let node = feature.length - 1; node >= 0; node--) {
    const [at, child] = [node * width, left[node]];
    if (feature[node] === LEAF) {
      visitLeaf(tree, node, width, false, (output, value) => {
        values[at + output] = value;
      });
      continue;
    }
    const share = weight[child] / (weight[child] + weight[child + 1]) || 0;
    for (let k = 0; k < width; k++)
      values[at + k] =
        share * values[child * width + k] + (1 - share) * values[(child + 1) * width + k];
  }
  return values;
}
