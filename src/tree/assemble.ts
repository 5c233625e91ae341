// Turns node records, which split on bins, into a fitted tree, which splits on values.
import { BINS, binCount, type FeatureBins, MISSING_BIN } from '../data/bins.js';
import { hasBin, highestBin, lowestValueBin } from './bin-set.js';
import type { NodeRecords, TrainingTask } from './contract.js';
import { sideStart, treeSpan } from './records.js';
import { allocateTree, LEAF, setWords, type Tree } from './tree.js';

type Binning = Pick<TrainingTask, 'table' | 'policy'>;

/** Of the edges that separate the two sides, takes the middle one or the one at the random draw. */
function threshold(nodes: NodeRecords, node: number, { table, policy }: Binning): number {
  const { sides } = nodes;
  const { randomCuts } = policy;
  const feature = nodes.feature[node];
  const lastLeft = highestBin(sides, sideStart(node, 0));
  const firstRight = lowestValueBin(sides, sideStart(node, 1));
  if (firstRight === BINS) return Infinity;
  let cutAfter = (lastLeft + firstRight - 1) >> 1;
  if (randomCuts) {
    const first = feature * BINS;
    const low = randomCuts[first + lowestValueBin(sides, sideStart(node, 0))];
    const high = randomCuts[first + highestBin(sides, sideStart(node, 1))];
    const drawn = low + (nodes.cutDraw[node] / 256) * (high - low);
    cutAfter = lastLeft;
    while (cutAfter + 1 < firstRight && randomCuts[first + cutAfter + 1] <= drawn) cutAfter++;
  }
  return table.features[feature].edges[cutAfter - 1];
}

/** A bin that the node never saw in training follows the heavier child. */
function goesLeft(sides: Uint32Array, node: number, bin: number, leftIsHeavier: boolean): boolean {
  return leftIsHeavier
    ? !hasBin(sides, bin, sideStart(node, 1))
    : hasBin(sides, bin, sideStart(node, 0));
}

/** Returns one set in the layout of `Tree.sets`. */
function categorySet(
  bins: FeatureBins,
  sides: Uint32Array,
  node: number,
  leftIsHeavier: boolean,
): number[] {
  const bits = binCount(bins) - 1;
  const set = new Array<number>(setWords(bits)).fill(0);
  set[0] = bits;
  for (let code = 0; code < bits; code++) {
    if (goesLeft(sides, node, code + 1, leftIsHeavier)) set[1 + (code >> 5)] |= 1 << (code & 31);
  }
  return set;
}

/** Assembles tree number `index` of the records. Values, gains and weights keep their units. */
export function assembleTree(nodes: NodeRecords, index: number, binning: Binning): Tree {
  const [root, end] = treeSpan(nodes, index);
  const { sparse } = nodes;
  const leafWidth = sparse ? 0 : nodes.value.length / nodes.feature.length;
  const tree = allocateTree(end - root, leafWidth);
  for (const name of ['feature', 'count', 'weight', 'gain'] as const)
    tree[name].set(nodes[name].subarray(root, end));
  tree.value.set(nodes.value.subarray(root * leafWidth, end * leafWidth));
  const sets: number[] = [];
  // The loop runs backwards, so that children have their weights before their parent needs them.
  for (let node = end - 1; node >= root; node--) {
    if (nodes.feature[node] === LEAF) continue;
    const at = node - root;
    const left = nodes.left[node] - root;
    const leftIsHeavier = tree.weight[left] >= tree.weight[left + 1];
    const bins = binning.table.features[nodes.feature[node]];
    if (bins.categorical) {
      tree.setStart[at] = sets.length;
      sets.push(...categorySet(bins, nodes.sides, node, leftIsHeavier));
    } else tree.threshold[at] = threshold(nodes, node, binning);
    tree.missingLeft[at] = Number(goesLeft(nodes.sides, node, MISSING_BIN, leftIsHeavier));
    tree.weight[at] = tree.weight[left] + tree.weight[left + 1];
    tree.left[at] = left;
  }
  return { ...tree, sets: Uint32Array.from(sets), ...(sparse && { value: nodes.value, sparse }) };
}
