import { CATEGORICAL, FLAG_BITS, MISSING_RIGHT } from '../../packed-forest.js';
import type { Shader } from '../gpu.js';

export const TRAVERSE_LANES = 64;

/**
 * A lane walks one row down the trees of one group. Values are compared by their bits, since GPUs
 * flush denormals and need not honour NaN. x: rows. y: group.
 */
export function traverse(leafWidth: number, leaves: boolean): Shader {
  const code = /* wgsl */ `
struct Request {
  rows: u32,
  features: u32,
  trees: u32,
}
@group(0) @binding(0) var<storage> request: Request;
// [rows, features] float32 bits
@group(0) @binding(1) var<storage> x: array<u32>;
@group(0) @binding(2) var<storage> roots: array<u32>;
@group(0) @binding(3) var<storage> nodes: array<vec4u>;
@group(0) @binding(4) var<storage> sets: array<u32>;
// [nodes, WIDTH]
@group(0) @binding(5) var<storage> values: array<f32>;
// [rows, trees] or [rows, groups, WIDTH]
@group(0) @binding(6) var<storage, read_write> out: array<f32>;

const WIDTH = ${leafWidth}u;
const LEAVES = ${leaves};

// A node is (the threshold's key or the set's start, test, left child, unused).
fn goesRight(node: vec4u, bits: u32) -> u32 {
  let magnitude = bits & 0x7fffffffu;
  let missingRight = node.y & ${MISSING_RIGHT}u;
  if (magnitude > 0x7f800000u) {
    return missingRight;
  }
  if ((node.y & ${CATEGORICAL}u) == 0u) {
    return u32(select(i32(magnitude), -i32(magnitude), bits != magnitude) > bitcast<i32>(node.x));
  }
  let value = bitcast<f32>(bits);
  let isCode = magnitude == 0u || (value >= 1.0 && value == floor(value));
  if (!isCode || value >= f32(sets[node.x])) {
    return missingRight;
  }
  let bit = min(u32(value), sets[node.x + 1u] - 1u);
  return 1u - extractBits(sets[node.x + 2u + bit / 32u], bit % 32u, 1u);
}

@compute @workgroup_size(${TRAVERSE_LANES})
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let row = id.x;
  if (row >= request.rows) {
    return;
  }
  let cells = row * request.features;
  var sums: array<f32, WIDTH>;
  for (var tree = id.y; tree < request.trees; tree += groups.y) {
    var at = roots[tree];
    var node = nodes[at];
    while (node.z != 0u) {
      at = node.z + goesRight(node, x[cells + (node.y >> ${FLAG_BITS}u)]);
      node = nodes[at];
    }
    if (LEAVES) {
      out[row * request.trees + tree] = f32(at - roots[tree]);
    } else {
      for (var k = 0u; k < WIDTH; k++) {
        sums[k] += values[at * WIDTH + k];
      }
    }
  }
  if (!LEAVES) {
    for (var k = 0u; k < WIDTH; k++) {
      out[(row * groups.y + id.y) * WIDTH + k] = sums[k];
    }
  }
}`;
  return { name: 'traverse', code };
}
