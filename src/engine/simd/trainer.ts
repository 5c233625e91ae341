// The trainer of the simd engine. Rows, gradients, histograms and growing trees all stay in WebAssembly memory.

import type { Cluster } from '../../core/cluster.js';
import { clamp, spans } from '../../core/math.js';
import { allocateTable, type SparseTable } from '../../data/binned-table.js';
import type { Derivatives } from '../../loss/loss.js';
import {
  ALL_ROWS,
  type BoostingDraw,
  GRID_MIDDLE,
  GRID_POINTS,
  type NodeRecords,
  type NodeSums,
  type ResidualGrid,
  type Round,
  type RoundDraw,
  type RowOperations,
  type Trainer,
  type TrainingTask,
} from '../../tree/contract.js';
import { ALL_KERNELS, LAYOUTS } from './generated-training.js';
import { SimdGradients } from './gradients.js';
import { SimdGrower } from './grower.js';
import { createReweighter } from './reweighter.js';
import { ownTask } from './shared-rows.js';
import {
  columnOf,
  loadTraining,
  ROWS_PER_TASK,
  type TrainingMemory,
  transposeBins,
  withTemporaries,
} from './training-memory.js';
import { Workspace } from './workspace.js';

/** Bounds the memory of one job for histograms of residuals. */
const PARTS_PER_JOB = 4096;

type RoundGrower = Pick<SimdGrower, 'grow' | 'parts'>;

class SimdTrainer implements Trainer {
  readonly rows: RowOperations;
  private readonly workspace: Workspace;
  private readonly memory: TrainingMemory;
  private readonly gradients: SimdGradients;
  private readonly grower: RoundGrower;
  private readonly cluster?: Cluster;
  /** Heap allocations above this address last for one round. */
  private roundStart: number;

  constructor(
    workspace: Workspace,
    task: TrainingTask,
    memory: TrainingMemory,
    grower: RoundGrower,
  ) {
    const { heap } = workspace;
    this.workspace = workspace;
    this.memory = memory;
    this.gradients = new SimdGradients(workspace, task, memory);
    this.grower = grower;
    this.cluster = task.table.share?.cluster;
    this.roundStart = heap.top;
    this.rows = {
      measureLoss: (stepSize) => this.gradients.measureLoss(stepSize),
      read: async (what) => this.read(what === 'scores' ? memory.scores : memory.pairs),
      histogramResiduals: (grids) => this.histogramResiduals(grids),
      // The direction overwrites the round's gradient pairs, which are no longer needed.
      setSearchDirection: (values) => {
        heap.u8.fill(0, memory.pairs, memory.pairs + 4 * memory.columns * memory.pitch);
        return this.addToRows(memory.pairs, values);
      },
      createReweighter: () => {
        const reweighter = createReweighter(workspace, memory);
        this.roundStart = heap.top;
        return reweighter;
      },
    };
  }

  /** The pass that computes a round's gradients also measures the loss after the round before. */
  async *run(draws: Iterable<BoostingDraw>, signal?: AbortSignal): AsyncIterable<Round> {
    let nodes: NodeRecords | undefined;
    for (const draw of draws) {
      const sample = draw.sample ?? ALL_ROWS;
      if (nodes) yield { nodes, loss: await this.gradients.computeAndMeasure(sample) };
      else await this.gradients.compute(sample);
      nodes = await this.growOnGradients(draw, signal);
      await this.commit(nodes.value);
    }
    if (nodes) yield { nodes, loss: await this.gradients.measureLoss() };
  }

  async grow(
    draw: RoundDraw,
    given?: Derivatives,
    signal?: AbortSignal,
  ): Promise<NodeRecords & NodeSums> {
    if (draw.weights) this.workspace.heap.write(this.memory.weights, draw.weights);
    await this.gradients.compute(draw.sample ?? ALL_ROWS, given);
    return this.growOnGradients(draw, signal);
  }

  commit(values: Float64Array): Promise<void> {
    return this.addToRows(this.memory.scores, values);
  }

  dispose(): void {
    this.workspace.release();
  }

  private async growOnGradients(
    draw: BoostingDraw,
    signal?: AbortSignal,
  ): Promise<NodeRecords & NodeSums> {
    await this.gradients.quantize();
    this.workspace.heap.top = this.roundStart;
    return this.grower.grow(draw, signal);
  }

  private read(buffer: number): Float32Array {
    const { rows, columns } = this.memory;
    const values = new Float32Array(columns * rows);
    for (let index = 0; index < columns; index++) {
      const column = columnOf(this.workspace.heap, this.memory, buffer, index);
      values.set(column.subarray(0, rows), index * rows);
    }
    return values;
  }

  private addToRows(target: number, values: Float64Array): Promise<void> {
    const { workspace, memory } = this;
    const { address: parts, count } = this.grower.parts;
    const tasks = clamp(Math.floor((memory.rows * memory.columns) / ROWS_PER_TASK), 1, count);
    const job = { training: memory.address, parts, count, tasks, target };
    return withTemporaries(workspace.heap, () => {
      const record = { ...job, values: workspace.heap.upload(values) };
      return workspace.run('addToRows', workspace.heap.records(LAYOUTS.AddJob, [record]), tasks);
    });
  }

  private async histogramResiduals(grids: readonly ResidualGrid[]): Promise<Float64Array[]> {
    const { workspace, memory } = this;
    const { heap } = workspace;
    const sums = new Float64Array(grids.length * GRID_POINTS);
    const totals = spans(sums.length, GRID_POINTS).map((span) => sums.subarray(...span));
    const gridOf = new Map(grids.map(({ leaf }, index) => [leaf, index]));
    const { address, count } = this.grower.parts;
    const parts = Array.from({ length: count }, (_, index) => ({
      part: address + index * LAYOUTS.LeafPart.size,
      grid: gridOf.get(heap.field(LAYOUTS.LeafPart, address, index, 'record')) ?? -1,
    })).filter(({ grid }) => grid >= 0);
    for (const span of spans(parts.length, PARTS_PER_JOB)) {
      await withTemporaries(heap, async () => {
        const tasks = parts.slice(...span).map(({ part, grid }) => {
          const { centre, spacing } = grids[grid];
          const histogram = heap.allocateZeros(8 * (GRID_POINTS + 1));
          return { part, grid, histogram, origin: centre - GRID_MIDDLE * spacing, spacing };
        });
        const list = { training: memory.address, tasks: heap.records(LAYOUTS.GridTask, tasks) };
        await workspace.run(
          'histogramResiduals',
          heap.records(LAYOUTS.TaskList, [list]),
          tasks.length,
        );
        for (const { grid, histogram } of tasks) {
          for (let point = 0; point < GRID_POINTS; point++)
            totals[grid][point] += heap.f64[histogram / 8 + point];
        }
      });
    }
    this.cluster?.reduce(sums, 'sum');
    return totals;
  }
}

export const usesAddon = (): boolean => ALL_KERNELS.link().addon !== undefined;

/** The kernels that work by row need a table, and get one of a single constant feature. */
async function createSparseTrainer(
  workspace: Workspace,
  task: TrainingTask,
  table: SparseTable,
): Promise<Trainer> {
  const { SparseGrower } = await import('./sparse/grower.js');
  const constant = allocateTable(table.rows, [{ categorical: false, edges: new Float64Array(0) }]);
  const policy = { ...task.policy, monotone: undefined, randomCuts: undefined };
  const memory = loadTraining(workspace, { ...task, policy, table: constant }, 2);
  return new SimdTrainer(workspace, task, memory, new SparseGrower(workspace, task, memory, table));
}

/** `slots` limits the histograms that are kept, which by default only a budget of memory does. */
export async function createTrainer(
  given: TrainingTask,
  threads: number,
  slots?: number,
): Promise<Trainer> {
  const task = given.table.share ? ownTask(given, given.table.share) : given;
  const workspace = Workspace.lease(threads, ALL_KERNELS);
  try {
    if ('sparse' in task.table) return await createSparseTrainer(workspace, task, task.table);
    const memory = loadTraining(workspace, task, slots);
    await transposeBins(workspace, memory);
    return new SimdTrainer(workspace, task, memory, new SimdGrower(workspace, task, memory));
  } catch (error) {
    workspace.release();
    throw error;
  }
}
