// Runs TreeSHAP (Lundberg et al., 2020) on CPU threads. `kernels/shap.ts` derives the method.
import { clamp, largest, roundUp, spans } from '../../core/math.js';
import type { Matrix } from '../../data/types.js';
import type { Forest } from '../../tree/tree.js';
import type { HostTraversal } from '../engine.js';
import { packForest } from '../packed-forest.js';
import type { ResidentForest } from '../resident-forest.js';
import { SHAP_JOB, SHAP_KERNELS } from './generated-shap.js';
import { runJobs, runJobsSync } from './run-jobs.js';
import { gaussLegendre, planShap, type ShapPlan } from './shap-plan.js';
import { uploadNodes } from './upload-forest.js';
import type { Job, Workspace } from './workspace.js';

/** What the trees add to each output, without the model's baseline. */
interface Contributions {
  /** [row][output][feature] */
  readonly values: number[][][];
  /** [outputs] the expected value of the trees' sum. */
  readonly means: Float64Array;
}

/** Enough rows to spread a split's own cost, and few enough to keep a path in the L1 cache. */
const ROWS_PER_TASK = 32;
/** In bytes. Blocks of rows shrink to fit, which only very deep trees or very many features need. */
const SCRATCH_PER_THREAD = 2 ** 24;
/** These keep tasks and jobs short, so that the event loop and an abort signal get their turn soon. */
const NODES_PER_TASK = 2 ** 15;
const TASKS_PER_THREAD = 32;
const CELLS_PER_CHUNK = 2 ** 20;

/** Returns the scratch sizes for blocks of `rows` rows. The kernel describes the layout. */
function scratchBytes(
  { points, depth }: ShapPlan,
  features: number,
  rows: number,
): { branchBytes: number; frameBytes: number; threadBytes: number } {
  const maxPoints = largest(points);
  const branchBytes = 16 + 8 * rows * (1 + maxPoints);
  const frameBytes = 16 + 8 * rows + 16 * maxPoints + 2 * branchBytes;
  const tables = 16 * rows * features + roundUp(4 * features, 16);
  const threadBytes = roundUp(tables + branchBytes + depth * frameBytes, 64);
  return { branchBytes, frameBytes, threadBytes };
}

/** Divides the trees into runs of whole rounds. Threads play no part, so the order of sums is fixed. */
function treeRuns({ trees, groups }: Forest, nodes: number): [start: number, end: number][] {
  const rounds = Math.ceil((NODES_PER_TASK * trees.length) / nodes);
  return spans(trees.length, rounds * groups);
}

/** Yields a `shap` job for each chunk of rows and run of trees, and adds the rows to `values`. */
function* jobs(
  { heap, threads }: Workspace,
  resident: ResidentForest,
  { data, shape: [rows, features] }: Matrix,
  values: number[][][],
): Generator<Job> {
  const { groups, leafWidth } = resident.forest;
  const packed = resident.onHost(packForest);
  const plan = resident.onHost(planShap);
  const outputs = groups * leafWidth;
  const affordable = (2 * SCRATCH_PER_THREAD) / scratchBytes(plan, features, 2).threadBytes;
  const evenShare = Math.min(affordable, (rows * outputs) / threads, rows);
  const rowsPerTask = clamp(roundUp(evenShare, 2), 2, ROWS_PER_TASK);
  const blocks = Math.min(
    (TASKS_PER_THREAD * threads) / outputs,
    CELLS_PER_CHUNK / (rowsPerTask * outputs * features),
  );
  const rowsPerChunk = Math.min(Math.ceil(blocks) * rowsPerTask, rows);
  const sizes = scratchBytes(plan, features, rowsPerTask);
  // Allocate first, so that a tree too deep for memory fails before its slow quadrature rule is computed.
  const scratch = heap.allocate(threads * sizes.threadBytes);
  const ruleAt: number[] = [];
  for (const size of new Set(plan.points)) ruleAt[size] = heap.upload(gaussLegendre(size));
  const job = {
    ...sizes,
    scratch,
    features,
    groups,
    leafWidth,
    rowsPerTask,
    roots: heap.upload(packed.roots),
    nodes: uploadNodes(heap, packed),
    sets: heap.upload(packed.sets),
    shares: heap.upload(plan.shares),
    constants: heap.upload(plan.constants),
    points: heap.upload(plan.points),
    rules: heap.upload(plan.points.map((size) => ruleAt[size])),
    x: heap.allocate(8 * rowsPerChunk * features),
    out: heap.allocate(8 * rowsPerChunk * outputs * features),
  };
  const address = heap.records(SHAP_JOB, [{ ...job, rows: 0, firstTree: 0, endTree: 0 }]);
  const out = heap.f64.subarray(job.out / 8, job.out / 8 + rowsPerChunk * outputs * features);

  for (const [start, end] of spans(rows, rowsPerChunk)) {
    heap.f64.set(data.subarray(start * features, end * features), job.x / 8);
    out.fill(0);
    for (const [firstTree, endTree] of treeRuns(resident.forest, plan.shares.length)) {
      heap.update(SHAP_JOB, address, { rows: end - start, firstTree, endTree });
      yield ['shap', address, Math.ceil((end - start) / rowsPerTask) * outputs];
    }
    for (let row = start, at = 0; row < end; row++) {
      values[row] = new Array<number[]>(outputs);
      for (let output = 0; output < outputs; output++) {
        const cells = new Array<number>(features);
        for (let feature = 0; feature < features; feature++) cells[feature] = out[at++];
        values[row][output] = cells;
      }
    }
  }
}

/** Like `treeShap`, on the calling thread alone. */
export function treeShapSync(forest: ResidentForest, x: Matrix): Contributions {
  const values: number[][][] = [];
  runJobsSync(SHAP_KERNELS, (workspace) => jobs(workspace, forest, x, values));
  return { values, means: forest.onHost(planShap).means };
}

export async function treeShap(
  forest: ResidentForest,
  x: Matrix,
  options: Pick<HostTraversal, 'threads' | 'signal'>,
): Promise<Contributions> {
  const values: number[][][] = [];
  await runJobs(SHAP_KERNELS, options, (workspace) => jobs(workspace, forest, x, values));
  return { values, means: forest.onHost(planShap).means };
}
