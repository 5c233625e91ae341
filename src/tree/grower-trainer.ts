import { spans } from '../core/math.js';
import type { Derivatives } from '../loss/loss.js';
import {
  ALL_ROWS,
  type BoostingDraw,
  GRID_POINTS,
  type NodeRecords,
  type NodeSums,
  type ResidualGrid,
  type Round,
  type RoundDraw,
  type RowOperations,
  type Trainer,
  type TrainingTask,
} from './contract.js';
import { nodeValue } from './gain.js';
import { Grower } from './grower.js';
import { type GrowingNode, keptNodes, leafParts } from './growing-node.js';
import { cutDrawOf } from './node-features.js';
import { allocateRecords, sideStart } from './records.js';
import { runInSteps } from './run-in-steps.js';
import type { LeafUpdate, Splitter } from './splitter.js';

/** Bounds the memory of one call for histograms of residuals. */
const GRIDS_PER_CALL = 4096;

/** Lists the finished trees' nodes. Weights are left at 0, since they may need a pass over the rows. */
export function recordNodes(
  trees: readonly GrowingNode[][],
  { leafWidth, policy }: TrainingTask,
): NodeRecords & NodeSums {
  const size = trees.reduce((total, { length }) => total + length, 0);
  const records = allocateRecords(new Int32Array(trees.length), size, leafWidth);
  const hessian = new Float64Array(size);
  const gradient = new Float64Array(size * leafWidth);
  let index = 0;
  for (const [tree, nodes] of trees.entries()) {
    records.roots[tree] = index;
    let left = index + 1;
    for (const { sums, bounds, kept, split, gain, features } of nodes) {
      records.count[index] = sums.count;
      hessian[index] = sums.hessian;
      for (let k = 0; k < leafWidth; k++) {
        gradient[index * leafWidth + k] = sums.gradients[k];
        records.value[index * leafWidth + k] = nodeValue(sums, policy, bounds, k);
      }
      if (kept && split) {
        records.feature[index] = split.feature;
        records.left[index] = left;
        records.sides.set(split.leftBins, sideStart(index, 0));
        records.sides.set(split.rightBins, sideStart(index, 1));
        records.cutDraw[index] = split.cutDraw ?? cutDrawOf(features?.[split.feature] ?? 0);
        records.gain[index] = gain;
        left += 2;
      }
      index++;
    }
  }
  return { ...records, hessian, gradient };
}

/** A trainer made of the TypeScript grower and an engine's splitter. */
export class GrowerTrainer implements Trainer {
  readonly rows: RowOperations;
  private readonly splitter: Splitter;
  private readonly task: TrainingTask;
  /** For each record of the latest round, its `leafParts`. An inner node has none. */
  private parts: GrowingNode[][] = [];

  constructor(splitter: Splitter, task: TrainingTask) {
    this.splitter = splitter;
    this.task = task;
    this.rows = {
      measureLoss: (stepSize) => splitter.measureLoss(stepSize),
      read: (what) => splitter.read(what),
      createReweighter: () => splitter.createReweighter(),
      histogramResiduals: (grids) => this.histogramResiduals(grids),
      setSearchDirection: (values) => splitter.setSearchDirection(this.leafUpdates(values)),
    };
  }

  run(draws: Iterable<BoostingDraw>, signal?: AbortSignal): AsyncIterable<Round> {
    return runInSteps(this, draws, signal);
  }

  async grow(
    draw: RoundDraw,
    given?: Derivatives,
    signal?: AbortSignal,
  ): Promise<NodeRecords & NodeSums> {
    const { splitter, task } = this;
    if (draw.weights) await splitter.setWeights(draw.weights);
    await splitter.beginRound(draw.sample ?? ALL_ROWS, given);
    const trees = (await new Grower(splitter, task, draw).grow(signal)).map(keptNodes);
    this.parts = trees.flat().map((node) => (node.kept ? [] : leafParts(node)));
    const nodes = recordNodes(trees, task);
    if (!task.weights) nodes.weight.set(nodes.count);
    else if (task.objective.loss.unitHessian) nodes.weight.set(nodes.hessian);
    else await this.sumLeafWeights(nodes.weight);
    return nodes;
  }

  commit(values: Float64Array): Promise<void> {
    return this.splitter.addToScores(this.leafUpdates(values));
  }

  dispose(): void {
    this.splitter.dispose();
  }

  private leafUpdates(values: Float64Array): LeafUpdate[] {
    const { leafWidth } = this.task;
    const updates: LeafUpdate[] = [];
    for (const [leaf, parts] of this.parts.entries()) {
      for (const node of parts)
        updates.push({ node, values: values.subarray(leaf * leafWidth, (leaf + 1) * leafWidth) });
    }
    return updates;
  }

  private async sumLeafWeights(totals: Float64Array): Promise<void> {
    const weights = await this.splitter.sumWeights(this.parts.flat());
    const owners = this.parts.flatMap((parts, leaf) => parts.map(() => leaf));
    for (const [part, leaf] of owners.entries()) totals[leaf] += weights[part];
  }

  private async histogramResiduals(grids: readonly ResidualGrid[]): Promise<Float64Array[]> {
    const totals = grids.map(() => new Float64Array(GRID_POINTS));
    const byPart = grids.flatMap((grid, index) =>
      this.parts[grid.leaf].map((leaf) => ({ ...grid, leaf, total: totals[index] })),
    );
    for (const span of spans(byPart.length, GRIDS_PER_CALL)) {
      const batch = byPart.slice(...span);
      for (const [index, masses] of (await this.splitter.histogramResiduals(batch)).entries()) {
        for (let point = 0; point < GRID_POINTS; point++)
          batch[index].total[point] += masses[point];
      }
    }
    return totals;
  }
}
