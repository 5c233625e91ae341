// The passes over all rows that evaluate the loss: for a round's gradients, for its total, or for both.

import { EnsembleError } from '../../core/errors.js';
import { seedFromRow } from '../../core/random.js';
import type { Derivatives } from '../../loss/loss.js';
import {
  type LossTotals,
  type RowSample,
  type TrainingTask,
  treesPerRound,
} from '../../tree/contract.js';
import type { KernelName } from './generated.js';
import { LAYOUTS } from './generated-training.js';
import { type TrainingMemory, withTemporaries, writeColumns } from './training-memory.js';
import type { Workspace } from './workspace.js';

/** Returns the power of two that scales `largest` to just under 2^bits, within float32's range. */
function fixedPointScale(largest: number, bits: number): number {
  return 2 ** (bits - 1 - Math.max(Math.floor(Math.log2(largest)), -90));
}

/** The fields of `Training` that say what a pass does. */
interface Pass {
  readonly sample?: RowSample;
  readonly stepSize?: number;
  readonly derivatives?: number;
  readonly totals?: number;
}

export class SimdGradients {
  private readonly workspace: Workspace;
  private readonly task: TrainingTask;
  private readonly memory: TrainingMemory;
  private readonly tasks: number;

  constructor(workspace: Workspace, task: TrainingTask, memory: TrainingMemory) {
    this.workspace = workspace;
    this.task = task;
    this.memory = memory;
    this.tasks = Math.ceil(memory.pitch / memory.rowsPerTask);
  }

  /** Weights the `given` derivatives, or the loss's at the scores, and leaves them in `pairs`. */
  compute(sample: RowSample, given?: Derivatives): Promise<void> {
    const { workspace, memory } = this;
    const { heap } = workspace;
    if (!given) return this.evaluate(this.lossKernel, { sample });
    return withTemporaries(heap, () => {
      const bytes = 4 * memory.columns * memory.pitch;
      const derivatives = heap.allocate(2 * bytes);
      writeColumns(heap, memory, derivatives, given.gradient);
      writeColumns(heap, memory, derivatives + bytes, given.hessian);
      return this.evaluate('givenDerivatives', { sample, derivatives });
    });
  }

  computeAndMeasure(sample: RowSample): Promise<LossTotals> {
    return this.measure({ sample });
  }

  measureLoss(stepSize?: number): Promise<LossTotals> {
    return this.measure({ stepSize });
  }

  /** Turns `pairs` into fixed point, at a scale for each tree, and puts every row in each root. */
  quantize(): Promise<void> {
    const { rows, columns, leafWidth, scales, address } = this.memory;
    const seen = this.maxima;
    // [trees, 2] each tree's largest |gradient| and hessian, over its columns and all threads.
    const largest = new Float64Array(2 * treesPerRound(this.task));
    for (let i = 0; i < seen.length; i++) {
      const at = 2 * Math.floor(((i >> 2) % columns) / leafWidth) + (i & 1);
      largest[at] = Math.max(largest[at], seen[i]);
    }
    const { share } = this.task.table;
    share?.cluster.reduce(largest, 'max');
    // Histograms hold their sums in float64, which is exact up to 2⁵³.
    const bits = Math.min(31, 53 - Math.ceil(Math.log2(share?.rows ?? rows)));
    this.workspace.heap.f32.set(
      largest.map((value) => fixedPointScale(value, bits)),
      scales / 4,
    );
    return this.workspace.run('quantize', address, this.tasks);
  }

  private get maxima(): Float32Array {
    const { maxima, columns } = this.memory;
    return this.workspace.heap.f32.subarray(
      maxima / 4,
      maxima / 4 + 4 * this.workspace.threads * columns,
    );
  }

  private get lossKernel(): KernelName {
    const { kernel } = this.task.objective.loss;
    if (kernel) return kernel;
    throw new EnsembleError('ENGINE_UNAVAILABLE', 'This loss has no WebAssembly form.');
  }

  /** Writes the pairs of the `sample` if there is one, and sums the loss if there are `totals`. */
  private evaluate(kernel: KernelName, pass: Pass): Promise<void> {
    const { sample, stepSize, derivatives = 0, totals = 0 } = pass;
    if (sample) this.maxima.fill(0);
    this.workspace.heap.update(LAYOUTS.Training, this.memory.address, {
      writesPairs: Number(Boolean(sample)),
      sampleSeed: seedFromRow(sample?.seed ?? 0, this.task.table.share?.start ?? 0),
      sampleLimit: sample?.limit ?? 0,
      derivatives,
      totals,
      sumsSlope: Number(stepSize !== undefined),
      stepSize: stepSize ?? 0,
    });
    return this.workspace.run(kernel, this.memory.address, this.tasks);
  }

  private measure(pass: Pass): Promise<LossTotals> {
    const { heap } = this.workspace;
    const { columns } = this.memory;
    const length = 4 * columns * this.tasks;
    return withTemporaries(heap, async () => {
      const at = heap.allocateZeros(8 * length);
      await this.evaluate(this.lossKernel, { ...pass, totals: at });
      const totals = new Float64Array(columns);
      let slope = 0;
      // Each task and column has two lanes of loss, then two lanes of slope.
      for (let i = 0; i < length; i++) {
        if (i % 4 < 2) totals[(i >> 2) % columns] += heap.f64[at / 8 + i];
        else slope += heap.f64[at / 8 + i];
      }
      this.task.table.share?.cluster.reduce(totals, 'sum');
      return { totals: [...totals], slope };
    });
  }
}
