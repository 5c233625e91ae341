// Writes a forest into WebAssembly memory in the layout of `kernels/traverse.ts`.
import { visitLeaf } from '../../tree/leaf-values.js';
import { type Forest, LEAF } from '../../tree/tree.js';
import { countNodes, type NodeArrays, packTrees } from '../packed-forest.js';
import type { Heap } from './heap.js';

/** Writes 16 bytes per node: f64 threshold, u32 test, u32 left. */
function writeNodes(
  { f64, u32 }: Heap,
  address: number,
  { threshold, test, left }: NodeArrays,
): void {
  for (let node = 0, word = address / 4; node < test.length; node++, word += 4) {
    f64[word >>> 1] = threshold[node];
    u32[word + 2] = test[node];
    u32[word + 3] = left[node];
  }
}

export function uploadNodes(heap: Heap, packed: NodeArrays): number {
  const address = heap.allocate(16 * packed.test.length);
  writeNodes(heap, address, packed);
  return address;
}

/**
 * In place of a threshold, gives each leaf of a tree its value or, if it has several outputs, its
 * range of terms. A term is a value and an output. A tree's leaves of one class share theirs.
 */
function writeLeaves(
  heap: Heap,
  address: number,
  { trees, leafWidth, votes }: Forest,
  index: number,
): void {
  const tree = trees[index];
  const { feature, value } = tree;
  const weight = votes?.weights[index] ?? 1;
  // The terms are uploaded last, to what is now the top of the heap.
  const { f64, u32, top } = heap;
  const terms: number[] = [];
  for (let output = 0; leafWidth > 1 && output < leafWidth; output++) terms.push(weight, output);
  let whole = -1;
  const addTerm = (output: number, share: number): void => {
    terms.push(weight * share, output);
    whole = share === 1 ? output : -1;
  };
  for (let node = 0, word = address / 4; node < feature.length; node++, word += 4) {
    if (feature[node] !== LEAF) continue;
    if (leafWidth === 1) {
      f64[word >>> 1] = weight * (votes?.hard ? 1 : value[node]);
      continue;
    }
    const start = terms.length;
    visitLeaf(tree, node, leafWidth, votes?.hard, addTerm);
    const isShared = terms.length === start + 2 && whole >= 0;
    u32[word] = top + 8 * (isShared ? 2 * whole : start);
    u32[word + 1] = u32[word] + 8 * (terms.length - start);
    if (isShared) {
      terms.pop();
      terms.pop();
    }
  }
  heap.upload(Float64Array.from(terms));
}

/** Packs one tree at a time, since a packed copy of a large forest can cost more than the prediction. */
export function uploadForest(
  heap: Heap,
  forest: Forest,
): Record<'roots' | 'nodes' | 'sets', number> {
  const nodes = heap.allocate(16 * countNodes(forest));
  const { roots, sets } = packTrees(forest, (part, root, index) => {
    writeNodes(heap, nodes + 16 * root, part);
    writeLeaves(heap, nodes + 16 * root, forest, index);
  });
  return { nodes, roots: heap.upload(roots), sets: heap.upload(sets) };
}
