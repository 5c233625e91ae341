// Turns the device's records into `NodeRecords`. The device lists a tree's nodes in the order of their
// splits, which for a tree with no limit on leaves varies from run to run, so they are put breadth first.
import { sum } from '../../../core/math.js';
import { BIN_SET_WORDS } from '../../../tree/bin-set.js';
import type { LossTotals, NodeRecords, NodeSums } from '../../../tree/contract.js';
import { type Bounds, gainOf, nodeValue, type Sums } from '../../../tree/gain.js';
import { allocateRecords, sideStart } from '../../../tree/records.js';
import { LEAF } from '../../../tree/tree.js';
import { fixedPointScale } from '../shaders/common.js';
import { TreeCounters, type TreeStructs, treeStructs } from '../shaders/structs.js';
import { FLOAT_SUM_WORDS, readFloatSum } from '../shaders/tally.js';
import { readWide } from '../shaders/wide.js';
import type { DeviceFit } from './device-fit.js';
import type { TreeWords } from './round-ring.js';

export interface DecodedRound {
  /** Values and gains are worked out in float64 from the exact sums. */
  readonly nodes: NodeRecords & NodeSums;
  /** [nodes, leafWidth] the float32 values that the device adds to the scores when it commits a round. */
  readonly deviceValues: Float64Array;
  /** [nodes] each node's record on the device, counted from its tree's first. */
  readonly records: Int32Array;
}

function sumsReader(
  { counters, records }: TreeWords,
  { Record, Sums }: TreeStructs,
  leafWidth: number,
): (record: number) => Sums {
  const gradientScale = fixedPointScale(counters[TreeCounters.at.largestGradient]);
  const hessianScale = fixedPointScale(counters[TreeCounters.at.largestHessian]);
  return (record) => {
    const at = record * Record.words + Record.at.sums;
    const gradients = [];
    for (let k = 0; k < leafWidth; k++)
      gradients.push(readWide(records, at + Sums.at.gradients + 2 * k) / gradientScale);
    const hessian = readWide(records, at + Sums.at.hessian) / hessianScale;
    return { count: records[at + Sums.at.count], hessian, gradients };
  };
}

function decodeTree(
  tree: TreeWords,
  root: number,
  { task, layout }: DeviceFit,
  structs: TreeStructs,
  { nodes, deviceValues, records }: DecodedRound,
): void {
  const { leafWidth, policy } = task;
  const { Record } = structs;
  const words = tree.records;
  const floats = new Float32Array(words.buffer, words.byteOffset, words.length);
  const sumsOf = sumsReader(tree, structs, leafWidth);
  for (let node = root, next = root + 1; node < next; node++) {
    const record = records[node];
    const at = record * Record.words;
    const sums = sumsOf(record);
    const bounds: Bounds = [floats[at + Record.at.bounds], floats[at + Record.at.bounds + 1]];
    nodes.count[node] = sums.count;
    nodes.hessian[node] = sums.hessian;
    nodes.weight[node] = task.weights ? sums.hessian : sums.count;
    if (layout.sumsWeights)
      nodes.weight[node] = readWide(tree.counters, layout.weightsAt + 2 * record) / 2 ** 32;
    for (let k = 0; k < leafWidth; k++) {
      nodes.gradient[node * leafWidth + k] = sums.gradients[k];
      nodes.value[node * leafWidth + k] = nodeValue(sums, policy, bounds, k);
      deviceValues[node * leafWidth + k] = floats[at + Record.at.values + k];
    }
    nodes.feature[node] = words[at + Record.at.feature];
    if (nodes.feature[node] === LEAF) continue;
    const left = words[at + Record.at.left];
    const sides = at + Record.at.sides;
    nodes.left[node] = next;
    nodes.sides.set(words.subarray(sides, sides + 2 * BIN_SET_WORDS), sideStart(node, 0));
    nodes.cutDraw[node] = words[at + Record.at.cutDraw];
    nodes.gain[node] = gainOf(sumsOf(left), sumsOf(left + 1), policy, bounds);
    records[next++] = left;
    records[next++] = left + 1;
  }
}

export function decodeRound(trees: readonly TreeWords[], fit: DeviceFit): DecodedRound {
  const { leafWidth } = fit.task;
  const structs = treeStructs(leafWidth);
  const sizes = trees.map(({ counters }) => counters[TreeCounters.at.records]);
  const size = sum(sizes);
  const roots = new Int32Array(trees.length);
  for (let tree = 1; tree < trees.length; tree++) roots[tree] = roots[tree - 1] + sizes[tree - 1];
  const round = {
    nodes: {
      ...allocateRecords(roots, size, leafWidth),
      hessian: new Float64Array(size),
      gradient: new Float64Array(size * leafWidth),
    },
    deviceValues: new Float64Array(size * leafWidth),
    records: new Int32Array(size),
  };
  for (const [index, tree] of trees.entries()) decodeTree(tree, roots[index], fit, structs, round);
  return round;
}

/** The loss that the device measured as it committed the round. */
export function decodeLoss(trees: readonly TreeWords[], leafWidth: number): LossTotals {
  const totals = trees.flatMap(({ counters }) =>
    Array.from({ length: leafWidth }, (_, k) =>
      readFloatSum(counters, TreeCounters.words + k * FLOAT_SUM_WORDS),
    ),
  );
  return { totals, slope: 0 };
}
