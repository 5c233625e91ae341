// Prediction in one fragment shader (Sharp, 2008): each fragment walks one row down the trees of
// one output. The inputs are x [rows, features], packed 2 × 2 per texel, and the textures of
// tables.ts. `MAINS` gives the output's layout in each mode.
import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError } from '../../../core/errors.js';
import { largest, spans } from '../../../core/math.js';
import { outputWidth, type Traversal } from '../../engine.js';
import { CATEGORICAL, FLAG_BITS, MISSING_RIGHT } from '../../packed-forest.js';
import type { ResidentForest } from '../../resident-forest.js';
import { ELEMENTS_PER_OP } from '../ops.js';
import { treeDepths } from '../traverse.js';
import { type Kernel, runKernel, textureSide } from './kernel.js';
import { leafVectors, otherTables, rankNodes, valueNodes, widthBits } from './tables.js';

/**
 * The most node visits per draw call and per fragment, which stay under drivers' watchdogs and loop
 * caps.
 */
const STEPS_PER_DRAW = 2 ** 26;
const STEPS_PER_FRAGMENT = 2 ** 13;

const INPUTS = ['x', 'nodes', 'roots', 'sets', 'vectors'];

const WALK = /* glsl */ `
int word(int at) {
  vec4 halves = setsAt(at);
  return int(halves.x) | (int(halves.y) << 16);
}

int goesRight(vec4 node, int row) {
  int test = int(node.y);
  int feature = test >> ${FLAG_BITS};
  vec4 block = getX(row, feature);
  vec2 pair = (row & 1) == 0 ? block.xy : block.zw;
  float value = (feature & 1) == 0 ? pair.x : pair.y;
  int missingRight = test & ${MISSING_RIGHT};
  // NaN is detected by its bits, since a driver's isnan() may always be false.
  if ((floatBitsToInt(value) & 0x7fffffff) > 0x7f800000) return missingRight;
#if HAS_SETS
  if ((test & ${CATEGORICAL}) != 0) {
    int start = int(node.x);
    if (value < 0.0 || value >= float(word(start)) || value != floor(value)) return missingRight;
    int bit = min(int(value), word(start + 1) - 1);
    return 1 - ((word(start + 2 + (bit >> 5)) >> (bit & 31)) & 1);
  }
#endif
  return int(value > node.x);
}

int walk(int row, int at, out vec4 node) {
  node = nodesAt(at);
  while (node.z != 0.0) {
    at = int(node.z) + goesRight(node, row);
    node = nodesAt(at);
  }
  return at;
}`;

/** The body of `main` in each mode. A draw call covers the trees from `trees.x` up to `trees.y`. */
const MAINS = {
  // The output is [rows, trees] leaf indices.
  leaves: /* glsl */ `
  ivec2 place = getOutputCoords();
  int root = int(rootsAt(place.y).x);
  setOutput(float(walk(place.x, root, node) - root));`,
  // The output is [rows, groups] sums of leaf values.
  scalars: /* glsl */ `
  ivec2 place = getOutputCoords();
  float sum = 0.0;
  for (int tree = trees.x + place.y; tree < trees.y; tree += GROUPS) {
    walk(place.x, int(rootsAt(tree).x), node);
    sum += node.w;
  }
  setOutput(sum);`,
  // The output is [rows · groups · quads, 2, 2], so that a texel sums four of a leaf's values.
  vectors: /* glsl */ `
  int texel = getOutputCoords().x;
  int row = texel / (GROUPS * QUADS);
  vec4 sum = vec4(0.0);
  for (int tree = trees.x + texel / QUADS % GROUPS; tree < trees.y; tree += GROUPS) {
    sum += vectorsAt(walk(row, int(rootsAt(tree).x), node) * QUADS + texel % QUADS);
  }
  setOutput(sum);`,
};

interface Draw {
  readonly mode: keyof typeof MAINS;
  readonly groups: number;
  readonly quads: number;
  readonly hasSets: boolean;
  readonly trees: [number, number];
}

const kernel: Kernel<Draw> = {
  name: 'EnsembleTraverse',
  run(backend, inputs, { mode, groups, quads, hasSets, trees }) {
    const [rows] = inputs[0].shape;
    const variableNames = INPUTS.slice(0, inputs.length);
    const readers = variableNames.slice(1).map((name, index) => {
      const bits = widthBits(inputs[index + 1]);
      const place = `ivec2(at & ${2 ** bits - 1}, at >> ${bits})`;
      return `vec4 ${name}At(int at) { return texelFetch(${name}, ${place}, 0); }`;
    });
    const userCode = `
#define HAS_SETS ${Number(hasSets)}
const int GROUPS = ${groups};
const int QUADS = ${quads};
${readers.join('\n')}
${WALK}
void main() {
  vec4 node;${MAINS[mode]}
}`;
    const shapes = {
      leaves: [rows, trees[1]],
      scalars: [rows, groups],
      vectors: [rows * groups * quads, 2, 2],
    };
    const program = {
      variableNames,
      userCode,
      outputShape: shapes[mode],
      packedInputs: true,
      packedOutput: mode === 'vectors',
      customUniforms: [{ name: 'trees', type: 'ivec2' as const }],
    };
    const out = backend.runWebGLProgram(program, inputs, 'float32', [trees]);
    // A driver's watchdog times a whole batch of commands, so each draw call is flushed by itself.
    backend.gpgpu.gl.flush();
    return out;
  },
};

const deepest = (forest: ResidentForest): number => largest(forest.onHost(treeDepths));

export function traverse(
  forest: ResidentForest,
  x: tf.Tensor2D,
  request: Traversal,
  ranked: boolean,
): tf.Tensor2D {
  const [rows, features] = x.shape;
  const { groups, leafWidth, categoryCounts } = forest.forest;
  const width = outputWidth(forest, request);
  const capacity = textureSide() ** 2;
  if (rows * width > capacity) {
    throw new EnsembleError(
      'LIMIT_EXCEEDED',
      `The result would have ${rows * width} values, but a WebGL texture holds ${capacity}. ` +
        'Predict fewer rows at a time.',
    );
  }
  const mode = request.leaves ? 'leaves' : leafWidth > 1 ? 'vectors' : 'scalars';
  const quads = mode === 'vectors' ? Math.ceil(leafWidth / 4) : 1;
  const { roots, sets } = forest.onBackend(otherTables);
  const tables = [forest.onBackend(ranked ? rankNodes : valueNodes).nodes, roots, sets];
  if (mode === 'vectors') tables.push(forest.onBackend(leafVectors).vectors);
  const hasSets = categoryCounts.some((count) => count > 0);

  const stepsPerWalk = forest.onHost(deepest) + 1;
  const treesPerDraw = request.leaves
    ? request.trees
    : Math.min(groups * Math.ceil(STEPS_PER_FRAGMENT / stepsPerWalk), request.trees);
  const rowsPerDraw = Math.min(
    STEPS_PER_DRAW / (treesPerDraw * stepsPerWalk * quads),
    Math.min(ELEMENTS_PER_OP, capacity) / Math.max(features, width, 4 * groups * quads),
  );
  const predictPiece = (piece: tf.Tensor2D): tf.Tensor => {
    const sums = spans(request.trees, treesPerDraw)
      .map((trees) =>
        runKernel(kernel, [piece, ...tables], { mode, groups, quads, hasSets, trees }),
      )
      .reduce((a, b) => tf.add(a, b));
    if (mode !== 'vectors') return sums;
    const padded = tf.reshape(sums, [-1, 4 * quads]);
    return tf.reshape(tf.slice(padded, [0, 0], [-1, leafWidth]), [-1, width]);
  };
  const pieces = spans(rows, Math.max(Math.floor(rowsPerDraw), 1)).map(([start, end]) =>
    tf.tidy(() => predictPiece(end - start < rows ? tf.slice(x, start, end - start) : x)),
  );
  return tf.concat(pieces) as tf.Tensor2D;
}
