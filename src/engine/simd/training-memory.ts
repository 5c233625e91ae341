// Lays out a fit's buffers in WebAssembly memory. `kernels/training.ts` gives their shapes.
import { outOfMemory } from '../../core/errors.js';
import { clamp, roundUp, spans, sum } from '../../core/math.js';
import { type BinnedTable, copyBins, onHost } from '../../data/binned-table.js';
import { binCount, rowStride } from '../../data/bins.js';
import { ALL_ROWS, isConstrained, type TrainingTask, treesPerRound } from '../../tree/contract.js';
import { LAYOUTS } from './generated-training.js';
import { HEAP_BYTES, type Heap } from './heap.js';
import type { Workspace } from './workspace.js';

/** The bytes for cached histograms. Those that do not fit are rebuilt from rows. */
const HISTOGRAM_BUDGET = 2 ** 29;
/** The most scratch per thread that any training kernel uses, besides two f64 per score column. */
const SCRATCH_BYTES = 160 * 1024;
/** Rows in a task of the kernels that visit every row once. */
export const ROWS_PER_TASK = 16_384;

type FeatureInfo = Record<keyof typeof LAYOUTS.FeatureInfo.fields, number>;
type Fields = Record<keyof typeof LAYOUTS.Training.fields, number>;

/** The fields of the kernels' `Training`, with the addresses of that struct and of the histograms. */
export interface TrainingMemory extends Readonly<Fields> {
  readonly address: number;
  readonly histograms: number;
  readonly slots: number;
  readonly slotBytes: number;
}

/** Returns the kernels' `FeatureInfo` records, and the total number of bins over all features. */
export function describeFeatures({ features }: BinnedTable): {
  featureInfo: FeatureInfo[];
  cells: number;
} {
  let cells = 0;
  const featureInfo = features.map((feature) => {
    const firstCell = cells;
    cells += binCount(feature);
    return { firstCell, binCount: binCount(feature), categorical: Number(feature.categorical) };
  });
  return { featureInfo, cells };
}

/** Fills `binsByFeature` from `bins`. */
export function transposeBins(
  workspace: Workspace,
  layout: Omit<Record<keyof typeof LAYOUTS.TransposeJob.fields, number>, 'rowsPerTask'>,
): Promise<void> {
  const job = workspace.heap.records(LAYOUTS.TransposeJob, [
    { ...layout, rowsPerTask: ROWS_PER_TASK },
  ]);
  return workspace.run('transposeBins', job, Math.ceil(layout.rows / ROWS_PER_TASK));
}

/** Throws if the per-row buffers alone cannot fit. `columns` is a booster's score columns, or 0. */
export function checkTrainingFits(rows: number, features: number, columns: number): void {
  const bytes = rows * (rowStride(features) + features + 4 + 20 * columns);
  if (bytes > HEAP_BYTES)
    throw outOfMemory(`In WebAssembly memory, training on ${rows} rows`, bytes, HEAP_BYTES);
}

/** Lays a fit out in the workspace's memory, or throws with the size that it needs. */
export function loadTraining(
  { heap, threads }: Workspace,
  task: TrainingTask,
  maxSlots = Infinity,
): TrainingMemory {
  const { table, objective, leafWidth } = task;
  const { rules } = task.policy;
  const { rows } = table;
  const stride = rowStride(table.features.length);
  const pitch = roundUp(rows, 4);
  const columns = objective.initialScores.length;
  const targetColumns = rows && objective.targets.length / rows;
  const trees = treesPerRound(task);

  const { featureInfo, cells } = describeFeatures(table);
  const slotBytes = roundUp(leafWidth * cells * LAYOUTS.Cell.size, 64);
  // Looking ahead keeps more nodes open than the finished tree has leaves.
  const useful = 2 * trees * Math.min(task.policy.maxLeaves, table.share?.rows ?? rows);
  const slots = clamp(
    Math.min(Math.floor(HISTOGRAM_BUDGET / slotBytes), maxSlots),
    2,
    Math.max(useful, 2),
  );
  const scratchBytes = SCRATCH_BYTES + roundUp(16 * columns, 64);
  const sizes = {
    bins: rows * stride,
    binsByFeature: table.features.length * pitch,
    targets: 4 * targetColumns * pitch,
    weights: task.weights ? 4 * pitch : 0,
    scores: 4 * columns * pitch,
    pairs: 8 * columns * pitch,
    maxima: 16 * threads * columns,
    scales: 8 * trees,
    order: 8 * trees * pitch,
    scratch: threads * scratchBytes,
    histograms: slots * slotBytes,
  };
  heap.reserve(sum(Object.values(sizes)));
  const at = { ...sizes };
  for (const name of Object.keys(sizes) as (keyof typeof sizes)[]) {
    at[name] = heap.allocate(sizes[name]);
  }

  const parameters = new Float32Array(2 * columns);
  for (let column = 0; column < columns; column++)
    parameters.set(objective.loss.parameters?.[column] ?? [], 2 * column);
  const fields = {
    ...at,
    ...rules,
    weights: task.weights ? at.weights : 0,
    rows,
    pitch,
    stride,
    columns,
    leafWidth,
    cells,
    scratchBytes,
    features: table.features.length,
    sampleSeed: ALL_ROWS.seed,
    sampleLimit: ALL_ROWS.limit,
    parameters: heap.upload(parameters),
    unitHessian: Number(objective.loss.unitHessian),
    derivatives: 0,
    writesPairs: 0,
    totals: 0,
    sumsSlope: 0,
    stepSize: 0,
    l1: rules.l1 ?? 0,
    monotone: isConstrained(task.policy)
      ? heap.upload(task.policy.monotone ?? new Int8Array(table.features.length))
      : 0,
    binPositions: task.policy.randomCuts ? heap.upload(task.policy.randomCuts) : 0,
    featureInfo: heap.records(LAYOUTS.FeatureInfo, featureInfo),
    // Tasks do not depend on the threads, since the loss is summed task by task.
    rowsPerTask: roundUp(Math.max(Math.min(ROWS_PER_TASK / columns, rows / 8), 256), 4),
  };
  const address = heap.records(LAYOUTS.Training, [fields]);

  const memory = { ...fields, address, slots, slotBytes };
  copyBins(table, heap.u8.subarray(at.bins));
  // Release the host's copy before touching more pages, so that the bins are never held three times.
  onHost(table).release?.();
  writeColumns(heap, memory, at.targets, objective.targets);
  for (const [index, score] of objective.initialScores.entries())
    columnOf(heap, memory, at.scores, index).fill(score);
  if (task.scores) writeColumns(heap, memory, at.scores, task.scores);
  if (task.weights) writeColumns(heap, memory, at.weights, task.weights);
  return memory;
}

/** A view of one column of an f32 [columns, pitch] buffer. */
export function columnOf(
  heap: Heap,
  { pitch }: TrainingMemory,
  buffer: number,
  index: number,
): Float32Array {
  return heap.f32.subarray(buffer / 4 + index * pitch, buffer / 4 + (index + 1) * pitch);
}

/** Copies flat [columns, rows] values into a [columns, pitch] buffer, and zeroes the padding. */
export function writeColumns(
  heap: Heap,
  memory: TrainingMemory,
  buffer: number,
  values: Float32Array,
): void {
  for (const [index, span] of spans(values.length, memory.rows || 1).entries())
    columnOf(heap, memory, buffer, index)
      .fill(0, memory.rows)
      .set(values.subarray(...span));
}

/** Frees what `work` allocates, once it has finished. */
export async function withTemporaries<Result>(
  heap: Heap,
  work: () => Promise<Result>,
): Promise<Result> {
  const { top } = heap;
  try {
    return await work();
  } finally {
    heap.top = top;
  }
}
