// Lays a forest out as textures of four floats per texel, for the traversal shader.
//
// nodes [nodes]: (threshold or start of the category set, test, left child, first leaf value).
// roots [trees]: (the root's node index).
// sets [words]: (low 16 bits, high 16 bits) of each word of `PackedForest.sets`.
// vectors [nodes, quads]: a quad is four of a leaf's values. Only vector leaves need this table.
import * as tf from '@tensorflow/tfjs-core';
import { deviceThresholds, deviceValues } from '../../float32.js';
import { CATEGORICAL, packForest } from '../../packed-forest.js';
import type { ResidentForest } from '../../resident-forest.js';
import { checkIndexable, MAX_INDEX } from '../ops.js';
import { textureSide } from './kernel.js';

const SMALLEST_NORMAL = 2 ** -126;

/** log₂ of a table's width in texels. A power of two spares the shader a division per step. */
export function widthBits(table: tf.TensorInfo): number {
  return Math.round(Math.log2(table.shape[1] / 2));
}

/** Builds a tensor whose texture has the given texels. tfjs packs each 2 × 2 block into a texel. */
function table(what: string, texels: number, texelAt: (index: number) => ArrayLike<number>) {
  checkIndexable(what, texels, Math.min(textureSide() ** 2, MAX_INDEX));
  const width = 2 ** Math.ceil(Math.log2(texels) / 2);
  const height = Math.ceil(texels / width);
  const data = new Float32Array(4 * width * height);
  for (let index = 0; index < texels; index++) {
    const texel = texelAt(index);
    const corner = 4 * index - 2 * (index % width);
    for (let k = 0; k < texel.length; k++) data[corner + (k >> 1) * 2 * width + (k & 1)] = texel[k];
  }
  return tf.tensor2d(data, [2 * height, 2 * width]);
}

/** GPUs flush denormals to zero. The result splits zero and all normal values as `threshold` does. */
function withoutDenormal(threshold: number): number {
  if (Math.abs(threshold) >= SMALLEST_NORMAL) return threshold;
  return threshold < 0 ? -SMALLEST_NORMAL : 0;
}

function nodeTable(forest: ResidentForest, ranked: boolean): { nodes: tf.Tensor } {
  const { test, left, threshold } = forest.onHost(packForest);
  const { values } = forest.onHost(deviceValues);
  const thresholds = deviceThresholds(forest, ranked);
  return {
    nodes: table('nodes', test.length, (node) => [
      test[node] & CATEGORICAL ? threshold[node] : withoutDenormal(thresholds[node]),
      test[node],
      left[node],
      values[node * forest.forest.leafWidth],
    ]),
  };
}

export const valueNodes = (forest: ResidentForest) => nodeTable(forest, false);
export const rankNodes = (forest: ResidentForest) => nodeTable(forest, true);

export function otherTables(forest: ResidentForest): Record<'roots' | 'sets', tf.Tensor> {
  const { roots, sets } = forest.onHost(packForest);
  return {
    roots: table('trees', roots.length, (tree) => [roots[tree]]),
    // Float32 holds a 16-bit half exactly, but not a whole word.
    sets: table('words of category sets', sets.length, (at) => [
      sets[at] & 0xffff,
      sets[at] >>> 16,
    ]),
  };
}

export function leafVectors(forest: ResidentForest): { vectors: tf.Tensor } {
  const { values } = forest.onHost(deviceValues);
  const { leafWidth } = forest.forest;
  const quads = Math.ceil(leafWidth / 4);
  return {
    vectors: table('groups of four values', (values.length / leafWidth) * quads, (index) => {
      const first = Math.floor(index / quads) * leafWidth;
      const start = first + 4 * (index % quads);
      return values.subarray(start, Math.min(start + 4, first + leafWidth));
    }),
  };
}
