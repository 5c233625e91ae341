// Submits the dispatches of one prediction, on a tensor's own buffer.
import type { Tensor2D } from '@tensorflow/tfjs-core';
import { roundUp, spans } from '../../core/math.js';
import { outputWidth, type Traversal } from '../engine.js';
import { packForest } from '../packed-forest.js';
import type { ResidentForest } from '../resident-forest.js';
import { forestTables, tileFeatures, words } from './forest-tables.js';
import { Gpu } from './gpu.js';
import { traverse as shader, TILE_ROWS, TILE_SLOTS } from './shaders/traverse.js';
import { planTraversal } from './traversal-plan.js';

/** A binding's offset must be a multiple of this. Whole tiles of rows always are. */
const BINDING_ALIGNMENT = 256;

export function traverse(
  forest: ResidentForest,
  x: Tensor2D,
  request: Traversal,
  ranked: boolean,
): Tensor2D {
  const gpu = Gpu.active();
  const [rows, features] = x.shape;
  const { groups, leafWidth } = forest.forest;
  const width = outputWidth(forest, request);
  gpu.checkFits('the result', 4 * rows * width);
  const maxRows = Math.min(
    gpu.bindingBytes / (4 * features),
    gpu.device.limits.maxComputeWorkgroupsPerDimension * TILE_ROWS,
  );
  const plan = planTraversal(forest, request, rows, maxRows);
  const { passes, rowsPerDispatch, columns, columnRuns } = plan;
  const pauses = passes.some(({ resumes }) => resumes);
  const tile = forest.onHost(tileFeatures);
  const program = shader({
    // A small tile lets more workgroups share a core. Having two sizes keeps the pipelines few.
    slots: roundUp(Math.max(tile.features.length, 1), TILE_SLOTS / 2),
    allInTile: tile.allInTile,
    // A forest with no category splits has only the placeholder word in `sets`.
    hasSets: forest.onHost(packForest).sets.length > 1,
    columns,
    leaves: request.leaves,
    pauses,
  });

  // Each of these is the shader's `Pass`.
  const headers = new Int32Array((passes.length * BINDING_ALIGNMENT) / 4);
  for (const [index, { firstRound, endRound, levels, resumes, finishes }] of passes.entries()) {
    const trees = [firstRound * groups, endRound * groups];
    const header = [features, groups, leafWidth, width, ...trees, levels, +resumes, +finishes];
    headers.set(header, (index * BINDING_ALIGNMENT) / 4);
  }
  const out = gpu.emptyTensor([rows, width]);
  const cursors = gpu.emptyTensor(
    pauses ? [groups * columnRuns, Math.min(rows, rowsPerDispatch)] : [1, 1],
  );
  const [passBuffer, xBuffer, outBuffer, cursorBuffer, ...tables] = [
    words(headers),
    gpu.withFloatBuffer(x),
    out,
    cursors,
    ...forestTables(forest, ranked),
  ].map((tensor) => gpu.bufferOf(tensor));
  gpu.flushTensors();

  for (const [start, end] of spans(rows, rowsPerDispatch)) {
    const tiles = Math.ceil((end - start) / TILE_ROWS);
    const input = slice(xBuffer, 4 * features, start, end);
    const output = slice(outBuffer, 4 * width, start, end);
    for (let pass = 0; pass < passes.length; pass++) {
      const header = slice(passBuffer, BINDING_ALIGNMENT, pass, pass + 1);
      const bindings = [header, input, ...tables, output, cursorBuffer];
      // A watchdog times a whole submission, so each dispatch has its own.
      gpu.submit((encoder) => gpu.dispatch(encoder, program, bindings, tiles, groups * columnRuns));
    }
  }
  return out;
}

/** Binds the items from `start` up to `end`. */
function slice(buffer: GPUBuffer, itemBytes: number, start: number, end: number): GPUBufferBinding {
  return { buffer, offset: start * itemBytes, size: (end - start) * itemBytes };
}
