import * as tf from '@tensorflow/tfjs-core';
import { spans } from '../../core/math.js';
import { outputWidth, type Traversal } from '../engine.js';
import { deviceThresholds, deviceValues } from '../float32.js';
import { CATEGORICAL, packForest } from '../packed-forest.js';
import type { ResidentForest } from '../resident-forest.js';
import { Gpu } from './gpu.js';
import { traverse as shader, TRAVERSE_LANES } from './shaders/traverse.js';

/** Keeps a dispatch far shorter than a driver's watchdog allows. */
const WALKS_PER_DISPATCH = 2 ** 27;

/** Uploads a table as an int32 tensor. No stock op touches it, so it keeps all its bits. */
function words({ buffer, byteOffset, length }: Int32Array | Uint32Array): tf.Tensor {
  Gpu.active().checkFits('the model', 4 * length);
  return tf.tensor1d(new Int32Array(buffer, byteOffset, length), 'int32');
}

function nodeTable(forest: ResidentForest, ranked: boolean): { nodes: tf.Tensor } {
  const { test, left, threshold } = forest.onHost(packForest);
  const bits = new Int32Array(deviceThresholds(forest, ranked).buffer);
  const nodes = new Int32Array(4 * test.length);
  for (let node = 0; node < test.length; node++) {
    // Keys order as the thresholds do, and both zeros have the same one.
    const key = bits[node] < 0 ? -(bits[node] & 0x7fffffff) : bits[node];
    nodes[4 * node] = test[node] & CATEGORICAL ? threshold[node] : key;
    nodes[4 * node + 1] = test[node];
    nodes[4 * node + 2] = left[node];
  }
  return { nodes: words(nodes) };
}

const valueNodes = (forest: ResidentForest): { nodes: tf.Tensor } => nodeTable(forest, false);
const rankNodes = (forest: ResidentForest): { nodes: tf.Tensor } => nodeTable(forest, true);

function otherTables(forest: ResidentForest): Record<'roots' | 'sets' | 'values', tf.Tensor> {
  const { roots, sets } = forest.onHost(packForest);
  const values = new Int32Array(forest.onHost(deviceValues).values.buffer);
  return { roots: words(roots), sets: words(sets), values: words(values) };
}

export function traverse(
  forest: ResidentForest,
  x: tf.Tensor2D,
  request: Traversal,
  ranked: boolean,
): tf.Tensor2D {
  const gpu = Gpu.active();
  const [rows, features] = x.shape;
  const width = outputWidth(forest, request);
  gpu.checkFits('the result', 4 * rows * width);
  const { roots, sets, values } = forest.onBackend(otherTables);
  const { nodes } = forest.onBackend(ranked ? rankNodes : valueNodes);
  const tables = [roots, nodes, sets, values].map((table) => gpu.bufferOf(table));
  const floats = gpu.withFloatBuffer(x);
  const out = gpu.emptyTensor([rows, width]);

  const maxRows = Math.min(
    gpu.bindingBytes / (4 * features),
    WALKS_PER_DISPATCH / request.trees,
    gpu.device.limits.maxComputeWorkgroupsPerDimension * TRAVERSE_LANES,
  );
  // Whole workgroups of rows also keep each binding's offset a multiple of 256 bytes.
  const rowsPerDispatch = Math.max(Math.floor(maxRows / TRAVERSE_LANES), 1) * TRAVERSE_LANES;
  const dispatches = spans(rows, rowsPerDispatch).map(([start, end]) => {
    const window = (tensor: tf.Tensor2D): GPUBufferBinding => {
      const rowBytes = 4 * tensor.shape[1];
      return {
        buffer: gpu.bufferOf(tensor),
        offset: start * rowBytes,
        size: (end - start) * rowBytes,
      };
    };
    const header = gpu.bufferOf(words(Int32Array.of(end - start, features, request.trees)));
    return { bindings: [header, window(floats), ...tables, window(out)], rows: end - start };
  });
  gpu.flushTensors();
  const { groups, leafWidth } = forest.forest;
  const program = shader(leafWidth, request.leaves);
  for (const { bindings, rows } of dispatches) {
    gpu.submit((encoder) =>
      gpu.dispatch(encoder, program, bindings, Math.ceil(rows / TRAVERSE_LANES), groups),
    );
  }
  return out;
}
