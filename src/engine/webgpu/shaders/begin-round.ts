import type { Shader } from '../gpu.js';
import { FIT, MAIN } from './common.js';

/**
 * Multiplies the derivatives by the rows' weights, finds each tree's largest |gradient| and hessian,
 * and lists every row in each root. Workgroups: x strides over the rows, and y is the score column.
 */
export const beginRound: Shader = {
  name: 'beginRound',
  code: /* wgsl */ `${FIT}
// [columns, rows]
@group(0) @binding(1) var<storage> gradients: array<f32>;
@group(0) @binding(2) var<storage> hessians: array<f32>;
// [rows], or one weight for all
@group(0) @binding(3) var<storage> weights: array<f32>;
// [columns, rows]
@group(0) @binding(4) var<storage, read_write> pairs: array<vec2f>;
// [trees, 2] float32 bits, which order as their non-negative values do
@group(0) @binding(5) var<storage, read_write> maxima: array<atomic<u32>>;
// [trees, 2, rows]; a node's rows are a range in the half of its depth's parity
@group(0) @binding(6) var<storage, read_write> order: array<u32>;
// [nodes]
@group(0) @binding(7) var<storage, read_write> ranges: array<vec2u>;
// The seed, this shard's first row, and the limit of a RowSample.
@group(0) @binding(8) var<uniform> drawn: vec4u;

fn isInSample(row: u32) -> bool {
  let counter = drawn.x + (drawn.y + row) * 0x9e3779b9u;
  var bits = (counter ^ (counter >> 16u)) * 0x21f0aaadu;
  bits = (bits ^ (bits >> 15u)) * 0x735a2d97u;
  return (bits ^ (bits >> 15u)) <= drawn.z;
}

var<workgroup> groupMaxima: array<atomic<u32>, 2>;
${MAIN} {
  let tree = group.y / fit.leafWidth;
  let isFirstColumn = group.y % fit.leafWidth == 0u;
  let root = 2u * tree * fit.rows;
  var largest = vec2f();
  for (var row = group.x * 256u + lane; row < fit.rows; row += groups.x * 256u) {
    let at = group.y * fit.rows + row;
    let weight = select(0.0, weights[min(row, arrayLength(&weights) - 1u)], isInSample(row));
    let pair = vec2f(gradients[at], hessians[at]) * weight;
    pairs[at] = pair;
    largest = max(largest, abs(pair));
    if (isFirstColumn) {
      order[root + row] = row;
    }
  }
  atomicMax(&groupMaxima[0], bitcast<u32>(largest.x));
  atomicMax(&groupMaxima[1], bitcast<u32>(largest.y));
  workgroupBarrier();
  if (lane < 2u) {
    atomicMax(&maxima[2u * tree + lane], atomicLoad(&groupMaxima[lane]));
  }
  if (isFirstColumn && group.x == 0u && lane == 0u) {
    ranges[tree] = vec2u(root, root + fit.rows);
  }
}`,
};
