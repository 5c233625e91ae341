import { clamp, spans } from '../../core/math.js';
import { checkpoint } from '../../core/pause.js';
import type { Matrix } from '../../data/types.js';
import { findLeaf } from '../../tree/tree.js';
import { type HostTraversal, outputWidth, type Traversal } from '../engine.js';
import { type PackedForest, packForest } from '../packed-forest.js';
import type { ResidentForest } from '../resident-forest.js';
import { LAYOUTS } from './generated.js';
import type { Heap } from './heap.js';
import { Team } from './team.js';

/** Rows pass through WebAssembly memory in pieces of about this many input and output cells. */
const CELLS_PER_PIECE = 2 ** 20;
/** A task's rows should stay in the L1 cache while every tree visits them. */
const BYTES_PER_TASK = 2 ** 14;

/** [nodes] of 16 bytes: f64 threshold, u32 test, u32 left. */
export function uploadNodes(heap: Heap, { threshold, test, left }: PackedForest): number {
  const address = heap.allocate(16 * test.length);
  const { f64, u32 } = heap;
  for (let node = 0, word = address / 4; node < test.length; node++, word += 4) {
    f64[word >>> 1] = threshold[node];
    u32[word + 2] = test[node];
    u32[word + 3] = left[node];
  }
  return address;
}

/** For so few rows, copying the forest into WebAssembly memory costs more than it saves. */
function isTiny({ forest: { trees } }: ResidentForest, x: Matrix): boolean {
  return x.shape[0] <= 8 + (trees[0]?.feature.length ?? 0) / 64;
}

function walk(resident: ResidentForest, x: Matrix, request: Traversal, out: Matrix): void {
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

/** Yields a `traverse` job for each piece of rows, and collects its results when resumed. */
function* jobs(
  { heap, threads }: Team,
  resident: ResidentForest,
  { data, shape: [rows, features] }: Matrix,
  request: Traversal,
  out: Matrix,
): Generator<[job: number, tasks: number]> {
  const { roots, sets, values } = resident.onHost(packForest);
  const width = out.shape[1];
  const rowBytes = features * data.BYTES_PER_ELEMENT;
  const rowsPerPiece = Math.min(Math.ceil(CELLS_PER_PIECE / (features + width)), rows);
  const rowsPerTask = clamp(Math.floor(BYTES_PER_TASK / rowBytes), 32, 256);
  const job = {
    x: heap.allocate(rowsPerPiece * rowBytes),
    isFloat64: Number(data.BYTES_PER_ELEMENT === 8),
    features,
    roots: heap.upload(roots),
    nodes: uploadNodes(heap, resident.onHost(packForest)),
    sets: heap.upload(sets),
    values: heap.upload(values),
    trees: request.trees,
    groups: resident.forest.groups,
    leafWidth: resident.forest.leafWidth,
    wantLeaves: Number(request.leaves),
    out: heap.allocate(8 * rowsPerPiece * width),
    rowsPerTask,
    scratch: heap.allocate(12 * rowsPerTask * threads),
  };
  for (const [start, end] of spans(rows, rowsPerPiece)) {
    heap.write(job.x, data.subarray(start * features, end * features));
    const address = heap.records(LAYOUTS.TraverseJob, [{ ...job, rows: end - start }]);
    yield [address, Math.ceil((end - start) / rowsPerTask)];
    out.data.set(
      heap.f64.subarray(job.out / 8, job.out / 8 + (end - start) * width),
      start * width,
    );
  }
}

function allocateOutput(forest: ResidentForest, x: Matrix, request: Traversal): Matrix {
  const shape = [x.shape[0], outputWidth(forest, request)] as const;
  return { data: new Float64Array(shape[0] * shape[1]), shape };
}

/** On the calling thread. */
export function traverseSync(forest: ResidentForest, x: Matrix, request: Traversal): Matrix {
  const out = allocateOutput(forest, x, request);
  if (isTiny(forest, x)) {
    walk(forest, x, request, out);
    return out;
  }
  const team = Team.lease(1);
  try {
    for (const job of jobs(team, forest, x, request, out)) team.runSync('traverse', ...job);
    return out;
  } finally {
    team.release();
  }
}

export async function traverse(
  forest: ResidentForest,
  x: Matrix,
  request: HostTraversal,
): Promise<Matrix> {
  if (isTiny(forest, x)) return traverseSync(forest, x, request);
  const out = allocateOutput(forest, x, request);
  const team = Team.lease(request.threads);
  try {
    for (const job of jobs(team, forest, x, request, out)) {
      await checkpoint(request.signal);
      await team.run('traverse', ...job);
    }
    return out;
  } finally {
    team.release();
  }
}
