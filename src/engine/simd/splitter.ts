// The `Splitter` of the simd engine. Rows, gradients and histograms stay in WebAssembly memory, and each
// method turns a request of the grower into kernel jobs.
import { EnsembleError } from '../../core/errors.js';
import { clamp, mapPacked, sum } from '../../core/math.js';
import type { Derivatives } from '../../loss/loss.js';
import { BIN_SET_WORDS } from '../../tree/bin-set.js';
import {
  GRID_MIDDLE,
  GRID_POINTS,
  type LossTotals,
  type ResidualGrid,
  type Reweighter,
  type RowSample,
  type Trainer,
  type TrainingTask,
  treesPerRound,
} from '../../tree/contract.js';
import { GrowerTrainer } from '../../tree/grower-trainer.js';
import type { Build, LeafUpdate, Node, Partition, Split, Splitter } from '../../tree/splitter.js';
import { findSplits } from './find-splits.js';
import type { KernelName } from './generated.js';
import { ALL_KERNELS, LAYOUTS } from './generated-training.js';
import type { Heap, Layout } from './heap.js';
import { type Range, rowsIn, splitRange, wantedTasks } from './ranges.js';
import { createReweighter } from './reweighter.js';
import { ThreadPool } from './thread-pool.js';
import {
  columnOf,
  loadTraining,
  ROWS_PER_TASK,
  type TrainingMemory,
  transposeBins,
  writeColumns,
} from './training-memory.js';

const MIN_PARTITION_ROWS = 2048;

/** Returns the power of two that scales `largest` to just under 2^bits, within float32's range. */
function fixedPointScale(largest: number, bits: number): number {
  return 2 ** (bits - 1 - Math.max(Math.floor(Math.log2(largest)), -90));
}

class SimdSplitter implements Splitter {
  /** Expanding 25% of the remaining leaves per step wastes few nodes, and gives each thread whole nodes. */
  readonly lookahead = 0.25;
  readonly slots: number;
  private readonly pool: ThreadPool;
  private readonly heap: Heap;
  private readonly task: TrainingTask;
  private readonly memory: TrainingMemory;
  /** Heap allocations above this address last for one method call. */
  private temporaries: number;
  /** Each node's rows, indexed by node id. */
  private ranges: Range[] = [];

  constructor(pool: ThreadPool, task: TrainingTask, memory: TrainingMemory) {
    this.pool = pool;
    this.heap = pool.heap;
    this.task = task;
    this.memory = memory;
    this.temporaries = pool.heap.top;
    this.slots = this.memory.slots;
  }

  private get lossKernel(): KernelName {
    const { kernel } = this.task.objective.loss;
    if (kernel) return kernel;
    throw new EnsembleError('ENGINE_UNAVAILABLE', 'This loss has no WebAssembly form.');
  }

  private runOnAllRows(kernel: KernelName): Promise<void> {
    const { address, pitch, rowsPerTask } = this.memory;
    return this.pool.run(kernel, address, Math.ceil(pitch / rowsPerTask));
  }

  private uploadDerivatives({ gradient, hessian }: Derivatives): number {
    const { heap, memory } = this;
    const bytes = 4 * memory.columns * memory.pitch;
    heap.top = this.temporaries;
    const address = heap.allocate(2 * bytes);
    writeColumns(heap, memory, address, gradient);
    writeColumns(heap, memory, address + bytes, hessian);
    return address;
  }

  async beginRound({ seed, limit }: RowSample, given?: Derivatives): Promise<void> {
    this.heap.update(LAYOUTS.Training, this.memory.address, {
      derivatives: given ? this.uploadDerivatives(given) : 0,
      sampleSeed: seed,
      sampleLimit: limit,
      totals: 0,
      stepSize: 0,
    });
    const { rows, pitch, columns, leafWidth, maxima, scales, order } = this.memory;
    const { f32 } = this.heap;
    const seen = f32.subarray(maxima / 4, maxima / 4 + 4 * this.pool.threads * columns).fill(0);
    await this.runOnAllRows(given ? 'givenDerivatives' : this.lossKernel);

    // [trees, 2] each tree's largest |gradient| and hessian, over its columns and all threads.
    const largest = new Float64Array(2 * treesPerRound(this.task));
    for (let i = 0; i < seen.length; i++) {
      const at = 2 * Math.floor(((i >> 2) % columns) / leafWidth) + (i & 1);
      largest[at] = Math.max(largest[at], seen[i]);
    }
    // Histograms hold their sums in float64, which is exact up to 2⁵³.
    const bits = Math.min(31, 53 - Math.ceil(Math.log2(rows)));
    f32.set(
      largest.map((value) => fixedPointScale(value, bits)),
      scales / 4,
    );
    await this.runOnAllRows('quantize');

    this.ranges = Array.from({ length: treesPerRound(this.task) }, (_, tree) => {
      const begin = order + 8 * tree * pitch;
      return { begin, end: begin + 4 * rows };
    });
  }

  async step(partitions: readonly Partition[], builds: readonly Build[]): Promise<Split[]> {
    this.heap.top = this.temporaries;
    if (partitions.length > 0) await this.partition(partitions);
    return builds.length > 0 ? findSplits(this.pool, this.memory, builds, this.ranges) : [];
  }

  async sumWeights(nodes: readonly Node[]): Promise<number[]> {
    if (!this.task.weights) return nodes.map(({ id }) => rowsIn(this.ranges[id]));
    this.heap.top = this.temporaries;
    const byNode = nodes.map(({ id }) => splitRange(this.ranges[id], ROWS_PER_TASK));
    const tasks = byNode.flat().map(({ begin, end }) => ({ begin, end, target: 0, value: 0 }));
    const address = await this.runTasks('sumWeights', LAYOUTS.LeafTask, tasks);
    let next = 0;
    return byNode.map((own) =>
      sum(own.map(() => this.heap.field(LAYOUTS.LeafTask, address, next++, 'value'))),
    );
  }

  addToScores(leaves: readonly LeafUpdate[]): Promise<void> {
    return this.addToRows(this.memory.scores, leaves);
  }

  /** The direction overwrites the round's gradient pairs, which are no longer needed. */
  setSearchDirection(leaves: readonly LeafUpdate[]): Promise<void> {
    const { pairs, columns, pitch } = this.memory;
    this.heap.u8.fill(0, pairs, pairs + 4 * columns * pitch);
    return this.addToRows(pairs, leaves);
  }

  async measureLoss(stepSize?: number): Promise<LossTotals> {
    const { heap } = this;
    const { address, columns, pitch, rowsPerTask } = this.memory;
    heap.top = this.temporaries;
    const length = 4 * columns * Math.ceil(pitch / rowsPerTask);
    const at = heap.allocateZeros(8 * length);
    heap.update(LAYOUTS.Training, address, { totals: at, stepSize: stepSize ?? 0 });
    await this.runOnAllRows(this.lossKernel);
    const totals = new Array<number>(columns).fill(0);
    let slope = 0;
    // Each task and column has two lanes of loss, then two lanes of slope.
    for (let i = 0; i < length; i++) {
      if (i % 4 < 2) totals[(i >> 2) % columns] += heap.f64[at / 8 + i];
      else if (stepSize !== undefined) slope += heap.f64[at / 8 + i];
    }
    return { totals, slope };
  }

  async histogramResiduals(grids: readonly ResidualGrid<Node>[]): Promise<Float64Array[]> {
    const { heap } = this;
    heap.top = this.temporaries;
    const byGrid = grids.map(({ leaf: node, centre, spacing }) =>
      splitRange(this.ranges[node.id], ROWS_PER_TASK).map((range) => ({
        ...range,
        column: node.tree,
        histogram: heap.allocateZeros(8 * (GRID_POINTS + 1)),
        origin: centre - GRID_MIDDLE * spacing,
        spacing,
      })),
    );
    await this.runTasks('histogramResiduals', LAYOUTS.GridTask, byGrid.flat());
    return byGrid.map((tasks) => {
      const total = new Float64Array(GRID_POINTS);
      for (const { histogram } of tasks) {
        for (let point = 0; point < GRID_POINTS; point++)
          total[point] += heap.f64[histogram / 8 + point];
      }
      return total;
    });
  }

  async read(what: 'scores' | 'direction'): Promise<Float32Array> {
    const { heap, memory } = this;
    const { rows, columns, scores, pairs } = memory;
    const values = new Float32Array(columns * rows);
    for (let index = 0; index < columns; index++)
      values.set(
        columnOf(heap, memory, what === 'scores' ? scores : pairs, index).subarray(0, rows),
        index * rows,
      );
    return values;
  }

  async setWeights(weights: Float32Array): Promise<void> {
    this.heap.write(this.memory.weights, weights);
  }

  createReweighter(): Reweighter {
    const reweighter = createReweighter(this.pool, this.memory);
    this.temporaries = this.heap.top;
    return reweighter;
  }

  dispose(): void {
    this.pool.release();
  }

  private async addToRows(buffer: number, leaves: readonly LeafUpdate[]): Promise<void> {
    this.heap.top = this.temporaries;
    const tasks = [];
    for (const { node, values } of leaves) {
      for (const { begin, end } of splitRange(this.ranges[node.id], ROWS_PER_TASK)) {
        for (let k = 0; k < values.length; k++) {
          const target = buffer + 4 * (node.tree * values.length + k) * this.memory.pitch;
          tasks.push({ begin, end, target, value: values[k] });
        }
      }
    }
    await this.runTasks('addToRows', LAYOUTS.LeafTask, tasks);
  }

  private async runTasks<Field extends string>(
    kernel: KernelName,
    layout: Layout<Field>,
    records: readonly Record<NoInfer<Field>, number>[],
  ): Promise<number> {
    const tasks = this.heap.records(layout, records);
    const job = this.heap.records(LAYOUTS.TaskList, [{ training: this.memory.address, tasks }]);
    await this.pool.run(kernel, job, records.length);
    return tasks;
  }

  private async partition(partitions: readonly Partition[]): Promise<void> {
    const { heap, ranges } = this;
    const rows = sum(mapPacked(partitions, ({ parent }) => rowsIn(ranges[parent.id])));
    const maxRows = clamp(rows / wantedTasks(this.pool.threads), MIN_PARTITION_ROWS, ROWS_PER_TASK);
    const tasks = [];
    const targets = [];
    for (const { parent, feature, leftBins } of partitions) {
      const range = ranges[parent.id];
      // A node's children go to the same place in the other half of `order`.
      const toOtherHalf = (parent.depth % 2 === 0 ? 4 : -4) * this.memory.pitch;
      const target = { begin: range.begin + toOtherHalf, end: range.end + toOtherHalf };
      const cursors = heap.allocate(8 + 4 * BIN_SET_WORDS);
      heap.u32[cursors / 4] = target.begin;
      heap.u32[cursors / 4 + 1] = target.end;
      heap.u32.set(leftBins, cursors / 4 + 2);
      targets.push({ target, cursors });
      for (const { begin, end } of splitRange(range, maxRows)) {
        tasks.push({ begin, end, feature, leftBins: cursors + 8, cursors });
      }
    }
    await this.runTasks('partition', LAYOUTS.PartitionTask, tasks);
    for (const [index, { target, cursors }] of targets.entries()) {
      const middle = heap.u32[cursors / 4];
      ranges[partitions[index].left.id] = { begin: target.begin, end: middle };
      ranges[partitions[index].right.id] = { begin: middle, end: target.end };
    }
  }
}

export async function createSplitter(task: TrainingTask, threads: number): Promise<Splitter> {
  const pool = ThreadPool.lease(threads, ALL_KERNELS);
  try {
    const memory = loadTraining(pool, task);
    await transposeBins(pool, memory);
    return new SimdSplitter(pool, task, memory);
  } catch (error) {
    pool.release();
    throw error;
  }
}

export async function createTrainer(task: TrainingTask, threads: number): Promise<Trainer> {
  return new GrowerTrainer(await createSplitter(task, threads), task);
}
