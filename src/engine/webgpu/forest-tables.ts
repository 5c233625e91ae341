// A forest in the layout of shaders/traverse.ts, as tensors that the model caches.
import * as tf from '@tensorflow/tfjs-core';
import { deviceThresholds, deviceValues } from '../float32.js';
import { CATEGORICAL, FLAG_BITS, MISSING_RIGHT, packForest } from '../packed-forest.js';
import type { ResidentForest } from '../resident-forest.js';
import { Gpu } from './gpu.js';
import { TILE_ROWS, TILE_SLOTS } from './shaders/traverse.js';

/** Uploads a table as an int32 tensor. No stock op touches it, so it keeps all its bits. */
export function words({ buffer, byteOffset, length }: Int32Array | Uint32Array): tf.Tensor {
  Gpu.active().checkFits('the model', 4 * length);
  return tf.tensor1d(new Int32Array(buffer, byteOffset, length), 'int32');
}

/**
 * Chooses the features that a tile holds, ascending: all that the model splits on or, if they are too
 * many, those that rows meet most often. The kernel reads the others straight from the table.
 */
export function tileFeatures(forest: ResidentForest): { features: number[]; allInTile: boolean } {
  const { test, left } = forest.onHost(packForest);
  const depths = new Int32Array(test.length);
  const visits = new Map<number, number>();
  for (let node = 0; node < test.length; node++) {
    if (left[node] === 0) continue;
    depths[left[node]] = depths[left[node] + 1] = depths[node] + 1;
    // An imported model may have no row counts, so each split is taken to halve its rows.
    const feature = test[node] >> FLAG_BITS;
    visits.set(feature, (visits.get(feature) ?? 0) + 2 ** -depths[node]);
  }
  const busiest = [...visits].sort((a, b) => b[1] - a[1]).slice(0, TILE_SLOTS);
  return {
    features: busiest.map(([feature]) => feature).sort((a, b) => a - b),
    allInTile: visits.size <= TILE_SLOTS,
  };
}

function nodeTable(forest: ResidentForest, ranked: boolean): { nodes: tf.Tensor } {
  const { test, left, threshold } = forest.onHost(packForest);
  const bits = new Int32Array(deviceThresholds(forest, ranked).buffer);
  const sources = forest.forest.categoryCounts.map(
    (_, feature) => TILE_SLOTS * TILE_ROWS + feature,
  );
  for (const [slot, feature] of forest.onHost(tileFeatures).features.entries())
    sources[feature] = slot * TILE_ROWS;
  const nodes = new Int32Array(4 * test.length);
  for (let node = 0; node < test.length; node++) {
    // This is the shader's `keyOf`.
    const key = bits[node] < 0 ? -(bits[node] & 0x7fffffff) : bits[node];
    nodes[4 * node] = test[node] & CATEGORICAL ? threshold[node] : key;
    nodes[4 * node + 1] = sources[test[node] >> FLAG_BITS];
    nodes[4 * node + 2] = left[node];
    nodes[4 * node + 3] = test[node] & (CATEGORICAL | MISSING_RIGHT);
  }
  return { nodes: words(nodes) };
}

const valueNodes = (forest: ResidentForest): { nodes: tf.Tensor } => nodeTable(forest, false);
const rankNodes = (forest: ResidentForest): { nodes: tf.Tensor } => nodeTable(forest, true);

function otherTables(forest: ResidentForest): Record<'model' | 'sets' | 'values', tf.Tensor> {
  const { roots, sets } = forest.onHost(packForest);
  const { features } = forest.onHost(tileFeatures);
  const model = new Int32Array(1 + TILE_SLOTS + roots.length);
  model.set([features.length, ...features]);
  model.set(roots, 1 + TILE_SLOTS);
  const values = new Int32Array(forest.onHost(deviceValues).values.buffer);
  return { model: words(model), sets: words(sets), values: words(values) };
}

/** Returns the shader's `model`, `nodes`, `sets` and `values`. If `ranked`, they suit `toRanks`. */
export function forestTables(forest: ResidentForest, ranked: boolean): tf.Tensor[] {
  const { model, sets, values } = forest.onBackend(otherTables);
  return [model, forest.onBackend(ranked ? rankNodes : valueNodes).nodes, sets, values];
}
