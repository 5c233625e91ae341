// Prediction on the CPU. A few rows are traversed in JavaScript. Otherwise small trees use the `sweep`
// kernel, and large trees or requests for leaf indices use the `traverse` kernel.
import { clamp } from '../../core/math.js';
import type { Matrix } from '../../data/types.js';
import { type Forest, findLeaf } from '../../tree/tree.js';
import { type HostTraversal, outputWidth, type Traversal } from '../engine.js';
import { countNodes, type NodeArrays, packForest, packTrees } from '../packed-forest.js';
import type { ResidentForest } from '../resident-forest.js';
import { PREDICTION_KERNELS, SWEEP_JOB, TRAVERSE_JOB } from './generated.js';
import type { Heap } from './heap.js';
import { type RowKernel, rowJobs } from './row-jobs.js';
import { planSweep, SWEEP_BLOCK, type SweepPlan } from './sweep-plan.js';
import { type Job, runJobs, runJobsSync, type ThreadPool } from './thread-pool.js';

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

/** Writes 16 bytes per node: f64 threshold, u32 test, u32 left. */
function writeNodes(
  { f64, u32 }: Heap,
  address: number,
  { threshold, test, left }: NodeArrays,
): void {
  for (let node = 0, word = address / 4; node < test.length; node++, word += 4) {
    f64[word >>> 1] = threshold[node];
    u32[word + 2] = test[node];
    u32[word + 3] = left[node];
  }
}

export function uploadNodes(heap: Heap, packed: NodeArrays): number {
  const address = heap.allocate(16 * packed.test.length);
  writeNodes(heap, address, packed);
  return address;
}

/** Packs one tree at a time, since a packed copy of a large forest can cost more than the prediction. */
function uploadForest(
  heap: Heap,
  forest: Forest,
): Record<'roots' | 'nodes' | 'sets' | 'values', number> {
  const nodes = heap.allocate(16 * countNodes(forest));
  const values = heap.allocate(8 * forest.leafWidth * countNodes(forest));
  const { roots, sets } = packTrees(forest, (part, root) => {
    writeNodes(heap, nodes + 16 * root, part);
    heap.write(values + 8 * forest.leafWidth * root, part.values);
  });
  return { nodes, values, roots: heap.upload(roots), sets: heap.upload(sets) };
}

/** For so few rows, copying the forest into WebAssembly memory costs more than it saves. */
function isTiny({ forest: { trees } }: ResidentForest, x: Matrix): boolean {
  return x.shape[0] <= 8 + (trees[0]?.feature.length ?? 0) / 64;
}

function traverseInJs(resident: ResidentForest, x: Matrix, request: Traversal, out: Matrix): void {
  const { trees, groups, leafWidth, categoryCounts } = resident.forest;
  const { roots, values } = resident.onHost(packForest);
  const [rows, width] = out.shape;
  const { data } = out;
  for (let row = 0; row < rows; row++) {
    for (let index = 0; index < request.trees; index++) {
      const leaf = findLeaf(trees[index], categoryCounts, x.data, row * x.shape[1]);
      if (request.leaves) data[row * width + index] = leaf;
      else {
        const first = row * width + (index % groups) * leafWidth;
        for (let k = 0; k < leafWidth; k++)
          data[first + k] += values[(roots[index] + leaf) * leafWidth + k];
      }
    }
  }
}

function traverseKernel(
  { heap, threads }: ThreadPool,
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
    ...uploadForest(heap, resident.forest),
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

function sweepKernel(
  { heap, threads }: ThreadPool,
  { groups, leafWidth }: Forest,
  plan: SweepPlan,
  trees: number,
): RowKernel {
  const columnCount = plan.columns.length / 3;
  const scratchBytes = SWEEP_BLOCK * (1 + 8 * groups * leafWidth + columnCount);
  const job = {
    columns: heap.upload(plan.columns),
    edgeTables: heap.upload(plan.edgeTables),
    firstSplits: heap.upload(plan.firstSplits),
    splits: heap.upload(plan.splits),
    sets: heap.upload(plan.sets),
    values: heap.upload(plan.values),
    scratch: heap.allocate(scratchBytes * threads),
    scratchBytes,
    columnCount,
    trees,
    groups,
    leafWidth,
  };
  return {
    name: 'sweep',
    rowsPerTask: SWEEP_BLOCK * clamp(Math.floor(SPLITS_PER_TASK / plan.firstSplits[trees]), 1, 4),
    writeJob: (chunk) => heap.records(SWEEP_JOB, [{ ...job, ...chunk }]),
  };
}

function jobs(
  pool: ThreadPool,
  resident: ResidentForest,
  x: Matrix,
  request: Traversal,
  out: Matrix,
): Iterable<Job> {
  const plan = !request.leaves && resident.onHost(planSweep);
  const kernel = plan
    ? sweepKernel(pool, resident.forest, plan, request.trees)
    : traverseKernel(pool, resident, x, request);
  return rowJobs(pool, kernel, x, out.data);
}

function allocateOutput(forest: ResidentForest, x: Matrix, request: Traversal): Matrix {
  const shape = [x.shape[0], outputWidth(forest, request)] as const;
  return { data: new Float64Array(shape[0] * shape[1]), shape };
}

/** Like `traverse`, on the calling thread alone. */
export function traverseSync(forest: ResidentForest, x: Matrix, request: Traversal): Matrix {
  const out = allocateOutput(forest, x, request);
  if (isTiny(forest, x)) traverseInJs(forest, x, request, out);
  else runJobsSync(PREDICTION_KERNELS, (pool) => jobs(pool, forest, x, request, out));
  return out;
}

/** Returns [rows, outputs] sums of leaf values, or [rows, trees] leaves if the request asks for them. */
export async function traverse(
  forest: ResidentForest,
  x: Matrix,
  request: HostTraversal,
): Promise<Matrix> {
  if (isTiny(forest, x)) return traverseSync(forest, x, request);
  const out = allocateOutput(forest, x, request);
  await runJobs(PREDICTION_KERNELS, request, (pool) => jobs(pool, forest, x, request, out));
  return out;
}
