// Grows isolation trees on the host. Each has a few hundred rows, so it needs neither bins nor an engine.
import { drawSeed, hashStream, type Random, randomStream } from '../../core/random.js';
import type { Dataset } from '../../data/dataset.js';
import type { Matrix } from '../../data/types.js';
import { HOST_ENGINE } from '../../engine/select.js';
import { countCategories } from '../../format/forest.js';
import { sampleFew } from '../../tree/node-features.js';
import { allocateTree, setWords, type Tree } from '../../tree/tree.js';
import { AdditivePredictor } from '../additive-predictor.js';
import type { Trained } from '../fitted.js';
import type { FitSession } from '../session.js';

const EULER = 0.5772156649015329;

/** c(n), the mean depth at which a random tree of n rows isolates one. */
function meanDepth(rows: number): number {
  return rows <= 2 ? rows - 1 : 2 * (Math.log(rows - 1) + EULER) - (2 * (rows - 1)) / rows;
}

/** A cut of a node's present values. If they are all alike, it sends them left and the missing ones right. */
interface Cut {
  readonly feature: number;
  readonly threshold: number;
  /** For a category feature, whether each of the node's categories goes left. */
  readonly sides?: ReadonlyMap<number, boolean>;
  readonly missingLeft?: boolean;
}

function drawCut(
  { data, shape }: Matrix,
  rows: readonly number[],
  feature: number,
  isCategory: boolean,
  random: Random,
): Cut | undefined {
  const width = shape[1];
  let low = Infinity;
  let high = -Infinity;
  let hasMissing = false;
  for (let at = 0; at < rows.length; at++) {
    const value = data[rows[at] * width + feature];
    if (value < low) low = value;
    if (value > high) high = value;
    hasMissing ||= Number.isNaN(value);
  }
  if (low > high || (low === high && !hasMissing)) return undefined;
  const missingLeft = hasMissing ? low < high && random() < 0.5 : undefined;
  if (!isCategory) {
    const share = random();
    const drawn =
      (1 - share) * Math.max(low, -Number.MAX_VALUE) + share * Math.min(high, Number.MAX_VALUE);
    return { feature, missingLeft, threshold: drawn >= low && drawn < high ? drawn : low };
  }
  const codes = [...new Set(rows.map((row) => data[row * width + feature]))].filter(
    (code) => code >= 0,
  );
  const lefts = 1 + Math.floor(random() * (codes.length - 1));
  const sides = new Map(
    Array.from(sampleFew(codes.length, codes.length, random), (at, turn) => [
      codes[at],
      turn < lefts,
    ]),
  );
  return { feature, missingLeft, threshold: 0, sides };
}

function divide(
  { data, shape }: Matrix,
  rows: readonly number[],
  { feature, threshold, sides, missingLeft }: Cut,
): number[][] {
  const left: number[] = [];
  const right: number[] = [];
  for (let at = 0; at < rows.length; at++) {
    const value = data[rows[at] * shape[1] + feature];
    const goesLeft = Number.isNaN(value) ? missingLeft : (sides?.get(value) ?? value <= threshold);
    (goesLeft ? left : right).push(rows[at]);
  }
  return [left, right];
}

interface Node {
  readonly rows: readonly number[];
  readonly depth: number;
  cut: Cut | undefined;
}

/** Returns the nodes of one tree on `sample`, level by level. */
function isolate(
  x: Matrix,
  sample: readonly number[],
  categoryCounts: readonly number[],
  random: Random,
): Node[] {
  const width = x.shape[1];
  const maxDepth = Math.ceil(Math.log2(sample.length));
  const nodes: Node[] = [{ rows: sample, depth: 0, cut: undefined }];
  for (const node of nodes) {
    const { rows, depth } = node;
    if (rows.length < 2 || depth === maxDepth) continue;
    const draw = (feature: number): Cut | undefined =>
      drawCut(x, rows, feature, categoryCounts[feature] > 0, random);
    node.cut = draw(Math.floor(random() * width));
    if (!node.cut)
      for (const feature of sampleFew(width, width, random)) node.cut ??= draw(feature);
    if (!node.cut) continue;
    for (const side of divide(x, rows, node.cut))
      nodes.push({ rows: side, depth: depth + 1, cut: undefined });
  }
  return nodes;
}

/** A node's value is `unit` times the depth at which its rows are expected to be isolated. */
function toTree(nodes: readonly Node[], categoryCounts: readonly number[], unit: number): Tree {
  const tree = allocateTree(nodes.length, 1);
  const sets: number[] = [];
  for (let node = 0, left = 1; node < nodes.length; node++) {
    const { rows, depth, cut } = nodes[node];
    tree.count[node] = tree.weight[node] = rows.length;
    tree.value[node] = unit * (depth + meanDepth(rows.length)) + 0;
    if (!cut) continue;
    const { feature, threshold, sides, missingLeft } = cut;
    // A value that the node never saw is unusual, so it joins the smaller side.
    const isLeftSmaller = nodes[left].rows.length < nodes[left + 1].rows.length;
    tree.feature[node] = feature;
    tree.threshold[node] = threshold;
    tree.missingLeft[node] = Number(missingLeft ?? isLeftSmaller);
    tree.left[node] = left;
    left += 2;
    if (!sides) continue;
    const bits = Math.min(
      [...sides.keys()].reduce((a, b) => Math.max(a, b)) + 2,
      categoryCounts[feature],
    );
    const start = sets.push(bits);
    tree.setStart[node] = start - 1;
    for (let word = 1; word < setWords(bits); word++) sets.push(isLeftSmaller ? -1 : 0);
    for (const [code, goesLeft] of sides)
      if (goesLeft !== isLeftSmaller) sets[start + (code >> 5)] ^= 1 << (code & 31);
  }
  return { ...tree, sets: Uint32Array.from(sets) };
}

export async function grow(
  data: Dataset<unknown>,
  { nEstimators, sampleSize, seed }: Record<'nEstimators' | 'sampleSize' | 'seed', number>,
  { progress }: FitSession,
): Promise<Trained> {
  progress.noteEngine(HOST_ENGINE, 1);
  progress.noteKernels('js');
  const size = Math.min(sampleSize, data.rows);
  const categoryCounts = countCategories(data.encoder.features);
  // score = 2^(−mean depth / c(n)), which is the exponential link of the trees' sum.
  const unit = -Math.LN2 / ((meanDepth(size) || 1) * nEstimators);
  const seeds = randomStream(seed, 'isolation');
  const sample = Array.from({ length: size }, (_, row) => row);
  const trees: Tree[] = [];
  while (trees.length < nEstimators) {
    const random = hashStream(drawSeed(seeds));
    const x = data.rowsForTrees(sampleFew(data.rows, size, random));
    trees.push(toTree(isolate(x, sample, categoryCounts, random), categoryCounts, unit));
    await progress.report(trees.length, nEstimators);
  }
  const forest = { trees, groups: 1, leafWidth: 1, categoryCounts };
  return { predictor: new AdditivePredictor({ forest, baseline: [0], link: 'exponential' }) };
}
