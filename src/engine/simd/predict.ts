// Prediction on the CPU. Small trees use the `sweep` kernel, and large trees or requests for leaf indices
// use the `traverse` kernel. JavaScript takes a few rows, sparse rows, and all where WebAssembly cannot be compiled.

import { clamp, spans } from '../../core/math.js';
import { checkpoint } from '../../core/pause.js';
import { isSparse, type SparseMatrix } from '../../data/sparse.js';
import type { Matrix } from '../../data/types.js';
import { visitLeaf } from '../../tree/leaf-values.js';
import { type Forest, findLeaf } from '../../tree/tree.js';
import { type HostTraversal, outputWidth, type Traversal, type Traversed } from '../engine.js';
import { countNodes } from '../packed-forest.js';
import type { ResidentForest } from '../resident-forest.js';
import { PREDICTION_KERNELS, SWEEP_JOB, TRAVERSE_JOB } from './generated.js';
import type { Heap } from './heap.js';
import { canCompile } from './platform.js';
import type { Ticket } from './residents.js';
import { type RowKernel, rowJobs } from './row-jobs.js';
import { runJobs, runJobsSync } from './run-jobs.js';
import { planSweep, SWEEP_BLOCK } from './sweep-plan.js';
import { uploadForest } from './upload-forest.js';
import type { Job, Workspace } from './workspace.js';

/** How many rows the `traverse` kernel takes down a tree at a time. */
const TRAVERSE_BLOCK = 256;
/** A forest with more nodes does not fit in a cache, so tasks of many rows spread the cost of loading a tree. */
const CACHED_NODES = 2 ** 15;
/** Rows × trees in such a task, which must stay short enough for the caller to yield. */
const WALKS_PER_TASK = 2 ** 19;
/** The input of a task, which the kernel reads again for every tree. */
const BYTES_PER_TASK = 2 ** 21;
/** A `sweep` task takes up to 4 blocks of rows, as long as blocks × splits stays below this. */
const SPLITS_PER_TASK = 2 ** 13;

/** A call gives up the workspace after this many rows × trees for each thread, so that short calls get a turn. */
const WALKS_PER_TURN = 2 ** 22;
/** JavaScript pauses for the event loop after this many. */
const WALKS_PER_SLICE = 2 ** 14;

// A forest's tickets for a place in the workspace, in each kernel's layout. They last until it is disposed.
const sweepTicket = (): Ticket => ({});
const traverseTicket = (): Ticket => ({});

/** For so few rows, setting up a kernel costs more than it saves. */
function isTiny({ forest: { trees } }: ResidentForest, x: Matrix): boolean {
  return x.shape[0] <= 8 + (trees[0]?.feature.length ?? 0) / 64;
}

function traverseInJs(
  { forest }: ResidentForest,
  x: Matrix,
  request: Traversal,
  out: Matrix,
): void {
  const { trees, groups, leafWidth, categoryCounts, votes } = forest;
  const [rows, width] = out.shape;
  const { data } = out;
  let [first, weight] = [0, 1];
  const add = (output: number, value: number): void => {
    data[first + output] += weight * value;
  };
  for (let index = 0; index < request.trees; index++) {
    const tree = trees[index];
    weight = votes?.weights[index] ?? 1;
    for (let row = 0; row < rows; row++) {
      const leaf = findLeaf(tree, categoryCounts, x.data, row * x.shape[1]);
      first = row * width + (index % groups) * leafWidth;
      if (request.leaves) data[row * width + index] = leaf;
      else if (leafWidth === 1 && !votes) data[first] += tree.value[leaf];
      else visitLeaf(tree, leaf, leafWidth, votes?.hard, add);
    }
  }
}

/** Spreads each row over one dense row, and clears its entries again after the walk. */
function traverseSparse(
  forest: ResidentForest,
  x: SparseMatrix,
  request: Traversal,
  out: Matrix,
  [start, end]: number[],
): void {
  const { indptr, indices, data } = x;
  const dense: Matrix = { data: new Float64Array(x.shape[1]), shape: [1, x.shape[1]] };
  for (let row = start; row < end; row++) {
    for (let at = indptr[row]; at < indptr[row + 1]; at++) dense.data[indices[at]] = data[at];
    traverseInJs(forest, dense, request, rowsOf(out, [row, row + 1]));
    for (let at = indptr[row]; at < indptr[row + 1]; at++) dense.data[indices[at]] = 0;
  }
}

function traverseKernel(
  { heap, threads, residents }: Workspace,
  resident: ResidentForest,
  { data, shape: [rows, features] }: Matrix,
  request: Traversal,
): RowKernel {
  const rowBytes = features * data.BYTES_PER_ELEMENT;
  const isLarge = countNodes(resident.forest) > CACHED_NODES;
  const maxRows = isLarge
    ? Math.min(rows / (4 * threads), WALKS_PER_TASK / request.trees)
    : TRAVERSE_BLOCK;
  const rowsPerTask = Math.max(Math.floor(Math.min(BYTES_PER_TASK / rowBytes, maxRows)), 32);
  const job = {
    ...residents.place(resident.onHost(traverseTicket), () => uploadForest(heap, resident.forest)),
    trees: request.trees,
    groups: resident.forest.groups,
    leafWidth: resident.forest.leafWidth,
    wantLeaves: Number(request.leaves),
    scratch: heap.allocate(20 * TRAVERSE_BLOCK * threads),
  };
  return {
    name: 'traverse',
    rowsPerTask,
    writeJob: (chunk) => heap.records(TRAVERSE_JOB, [{ ...job, ...chunk }]),
  };
}

type SweepArrays = Record<
  | 'columns'
  | 'edgeTables'
  | 'firstSplits'
  | 'splits'
  | 'sets'
  | 'values'
  | 'columnCount'
  | 'splitsPerTree',
  number
>;

function uploadSweep(heap: Heap, resident: ResidentForest): SweepArrays | undefined {
  const plan = planSweep(resident);
  return (
    plan && {
      columns: heap.upload(plan.columns),
      edgeTables: heap.upload(plan.edgeTables),
      firstSplits: heap.upload(plan.firstSplits),
      splits: heap.upload(plan.splits),
      sets: heap.upload(plan.sets),
      values: heap.upload(plan.values),
      columnCount: plan.columns.length / 3,
      splitsPerTree: (plan.firstSplits.at(-1) ?? 0) / resident.forest.trees.length,
    }
  );
}

function sweepKernel(
  { heap, threads }: Workspace,
  { groups, leafWidth }: Forest,
  arrays: SweepArrays,
  trees: number,
): RowKernel {
  const scratchBytes = SWEEP_BLOCK * (1 + 8 * groups * leafWidth + arrays.columnCount);
  const scratch = heap.allocate(scratchBytes * threads);
  const job = { ...arrays, scratch, scratchBytes, trees, groups, leafWidth };
  return {
    name: 'sweep',
    rowsPerTask:
      SWEEP_BLOCK * clamp(Math.floor(SPLITS_PER_TASK / (arrays.splitsPerTree * trees)), 1, 4),
    writeJob: (chunk) => heap.records(SWEEP_JOB, [{ ...job, ...chunk }]),
  };
}

function jobs(
  workspace: Workspace,
  resident: ResidentForest,
  x: Matrix,
  request: Traversal,
  out: Matrix,
): Iterable<Job> {
  const { heap, residents } = workspace;
  const arrays =
    !request.leaves &&
    residents.place(resident.onHost(sweepTicket), () => uploadSweep(heap, resident));
  const kernel = arrays
    ? sweepKernel(workspace, resident.forest, arrays, request.trees)
    : traverseKernel(workspace, resident, x, request);
  return rowJobs(workspace, kernel, x, out.data);
}

function rowsOf({ data, shape: [, width] }: Matrix, [start, end]: [number, number]): Matrix {
  return { data: data.subarray(start * width, end * width), shape: [end - start, width] };
}

function allocateOutput(forest: ResidentForest, x: Matrix, request: Traversal): Matrix {
  const shape = [x.shape[0], outputWidth(forest, request)] as const;
  return { data: new Float64Array(shape[0] * shape[1]), shape };
}

/** Like `traverse`, on the calling thread alone. */
export function traverseSync(forest: ResidentForest, x: Matrix, request: Traversal): Matrix {
  const out = allocateOutput(forest, x, request);
  if (isSparse(x)) traverseSparse(forest, x, request, out, [0, x.shape[0]]);
  else if (isTiny(forest, x) || !canCompile(PREDICTION_KERNELS))
    traverseInJs(forest, x, request, out);
  else runJobsSync(PREDICTION_KERNELS, (workspace) => jobs(workspace, forest, x, request, out));
  return out;
}

/** Returns [rows, outputs] sums of leaf values, or [rows, trees] leaves if the request asks for them. */
export async function traverse(
  forest: ResidentForest,
  x: Matrix,
  request: HostTraversal,
): Promise<Traversed> {
  if (isTiny(forest, x)) return traverseSync(forest, x, request);
  const out = allocateOutput(forest, x, request);
  const hasKernels = !isSparse(x) && canCompile(PREDICTION_KERNELS);
  const walks = hasKernels ? WALKS_PER_TURN * request.threads : WALKS_PER_SLICE;
  for (const span of spans(x.shape[0], Math.ceil(walks / request.trees))) {
    const [rows, sums] = [rowsOf(x, span), rowsOf(out, span)];
    if (hasKernels) {
      await runJobs(PREDICTION_KERNELS, request, (workspace) =>
        jobs(workspace, forest, rows, request, sums),
      );
    } else {
      await checkpoint(request.signal);
      if (isSparse(x)) traverseSparse(forest, x, request, out, span);
      else traverseInJs(forest, rows, request, sums);
    }
  }
  return hasKernels ? out : { ...out, kernels: 'js' };
}
