import { BINS, binCount, type FeatureBins, MISSING_BIN } from '../data/bins.js';
import { addBin, BIN_SET_WORDS, hasBin, highestBin, lowestValueBin } from './bin-set.js';
import type { Split, Trainer, TrainingTask } from './contract.js';
import { type GrowingNode, keptNodes, leafParts } from './growing-node.js';
import { allocateTree, setWords, type Tree } from './tree.js';

interface NodeOutputs {
  /** [leafWidth] */
  value(node: GrowingNode): readonly number[];
  gain(node: GrowingNode): number;
  leafWeight(node: GrowingNode): number;
}

/** The training weight of each leaf. It takes a pass over the rows only if no sum gives it. */
export async function weighLeaves(
  trainer: Trainer,
  { weights, objective }: TrainingTask,
  roots: readonly GrowingNode[],
): Promise<NodeOutputs['leafWeight']> {
  if (!weights) return ({ sums }) => sums.count;
  if (objective.loss.unitHessian) return ({ sums }) => sums.hessian;
  const parts = roots.flatMap(leafParts);
  const partWeights = await trainer.weigh(parts.map(({ part }) => part));
  const totals = new Map<GrowingNode, number>();
  for (const [index, { leaf }] of parts.entries()) {
    totals.set(leaf, (totals.get(leaf) ?? 0) + partWeights[index]);
  }
  return (leaf) => totals.get(leaf) ?? 0;
}

/**
 * Gives the empty bins their sides before the leaves are weighed. Under row weights and a loss whose
 * hessian is not the weight, the side with more hessian counts as the heavier.
 */
export function withEveryBin(split: Split, { table, weights }: TrainingTask): Split {
  const { left, right } = split;
  const feature = table.features[split.feature];
  const leftIsHeavier = weights ? left.hessian >= right.hessian : left.count >= right.count;
  const firstRight = lowestValueBin(split.rightBins);
  const cutAfter = firstRight === BINS ? BINS : (highestBin(split.leftBins) + firstRight - 1) >> 1;
  const [leftBins, rightBins] = [0, 1].map(() => new Uint32Array(BIN_SET_WORDS));
  for (let bin = 0; bin < binCount(feature); bin++) {
    const byWeight =
      hasBin(split.leftBins, bin) || (leftIsHeavier && !hasBin(split.rightBins, bin));
    const isLeft = feature.categorical || bin === MISSING_BIN ? byWeight : bin <= cutAfter;
    addBin(isLeft ? leftBins : rightBins, bin);
  }
  return { ...split, leftBins, rightBins };
}

/** Of the edges that separate the two sides, the middle one or the one at the node's random draw. */
function threshold(
  node: GrowingNode,
  { feature, leftBins, rightBins }: Split,
  { table, binPlaces }: TrainingTask,
): number {
  const lastLeft = highestBin(leftBins);
  const firstRight = lowestValueBin(rightBins);
  if (firstRight === BINS) return Infinity;
  let cutAfter = (lastLeft + firstRight - 1) >> 1;
  if (binPlaces && node.features) {
    const places = binPlaces.subarray(feature * BINS);
    const low = places[lowestValueBin(leftBins)];
    const drawn = low + (node.features[feature] / 256) * (places[highestBin(rightBins)] - low);
    for (cutAfter = lastLeft; cutAfter + 1 < firstRight && places[cutAfter + 1] <= drawn; )
      cutAfter++;
  }
  return table.features[feature].edges[cutAfter - 1];
}

function categorySet(bins: FeatureBins, goesLeft: (bin: number) => boolean): Uint32Array {
  const bits = binCount(bins) - 1;
  const set = new Uint32Array(setWords(bits));
  set[0] = bits;
  for (let code = 0; code < bits; code++) {
    if (goesLeft(code + 1)) set[1 + (code >> 5)] |= 1 << (code & 31);
  }
  return set;
}

/** Turns a grown tree, which speaks of bins, into a fitted one, which speaks of values. */
export function assembleTree(root: GrowingNode, task: TrainingTask, outputs: NodeOutputs): Tree {
  const nodes = keptNodes(root);
  const size = nodes.length;
  const tree = allocateTree(size, task.leafWidth);
  const sets: number[] = [];
  // Backwards, so that children are weighed before their parent.
  for (let index = size - 1, left = size - 2; index >= 0; index--) {
    const node = nodes[index];
    const { split } = node;
    tree.value.set(outputs.value(node), index * task.leafWidth);
    tree.count[index] = node.sums.count;
    if (!node.kept || !split) {
      tree.weight[index] = outputs.leafWeight(node);
      continue;
    }
    // What the node never saw in training follows the heavier child.
    const leftIsHeavier = tree.weight[left] >= tree.weight[left + 1];
    const goesLeft = (bin: number): boolean =>
      hasBin(split.leftBins, bin) || (leftIsHeavier && !hasBin(split.rightBins, bin));
    const bins = task.table.features[split.feature];
    if (bins.categorical) {
      tree.setStart[index] = sets.length;
      sets.push(...categorySet(bins, goesLeft));
    } else tree.threshold[index] = threshold(node, split, task);
    tree.feature[index] = split.feature;
    tree.missingLeft[index] = Number(goesLeft(MISSING_BIN));
    tree.gain[index] = outputs.gain(node);
    tree.weight[index] = tree.weight[left] + tree.weight[left + 1];
    tree.left[index] = left;
    left -= 2;
  }
  return { ...tree, sets: Uint32Array.from(sets) };
}
