// The prediction kernel. A workgroup copies a tile of rows into its own memory, and then each lane
// walks one row down the trees of one group. Values are compared by integer keys, since GPUs flush
// denormals and need not honour NaN.
import { CATEGORICAL, MISSING_RIGHT } from '../../packed-forest.js';
import type { Shader } from '../gpu.js';

/** The rows of a tile, and the lanes of a workgroup. */
export const TILE_ROWS = 64;
/** The most features in a tile, which then fills the 16 KB of workgroup memory that every device has. */
export const TILE_SLOTS = 64;
/**
 * This many neighbouring lanes load neighbouring features of one row: 32 bytes, a sector of a cache
 * line. They store to one bank, so a longer run would only lengthen that conflict.
 */
const RUN = 8;

/** What a pipeline is compiled for. */
export interface TraverseVariant {
  /** The number of features that the tile has room for. */
  readonly slots: number;
  /** Whether the tile holds every feature that the model splits on. */
  readonly allInTile: boolean;
  readonly hasSets: boolean;
  /** How many of a leaf's values one lane sums. */
  readonly columns: number;
  /** Whether to give each tree's leaf, and not the sums. */
  readonly leaves: boolean;
  /** Whether a walk may be spread over several passes. */
  readonly pauses: boolean;
}

/** x: tiles of rows. y: [groups, runs of `columns` values of a leaf]. */
export function traverse(variant: TraverseVariant): Shader {
  const code = /* wgsl */ `
struct Pass {
  features: u32,
  groups: u32,
  leafWidth: u32,
  // The number of columns in the result.
  width: u32,
  firstTree: u32,
  endTree: u32,
  // With PAUSES, a pass of one round may walk only some levels. The next resumes from the cursors.
  levels: u32,
  resumes: u32,
  finishes: u32,
}

struct Model {
  // The tile holds features[0 … slots), which ascend.
  slots: u32,
  features: array<u32, ${TILE_SLOTS}>,
  roots: array<u32>,
}

@group(0) @binding(0) var<storage> job: Pass;
// [rows, features] float32 bits
@group(0) @binding(1) var<storage> x: array<u32>;
@group(0) @binding(2) var<storage> model: Model;
// A node is (the threshold's key or the set's start, source, left child or 0, flags).
// The source is a slot's offset in the tile or, from TILE on, TILE plus a feature.
@group(0) @binding(3) var<storage> nodes: array<vec4u>;
@group(0) @binding(4) var<storage> sets: array<u32>;
// [nodes, leafWidth]
@group(0) @binding(5) var<storage> values: array<f32>;
// [rows, trees] or [rows, groups, leafWidth]
@group(0) @binding(6) var<storage, read_write> out: array<f32>;
// [grid.y, rows] the node at which each lane paused.
@group(0) @binding(7) var<storage, read_write> cursors: array<u32>;

const ROWS = ${TILE_ROWS}u;
const TILE = ${TILE_SLOTS * TILE_ROWS}u;
const RUN = ${RUN}u;
const COLUMNS = ${variant.columns}u;
const ALL_IN_TILE = ${variant.allInTile};
const HAS_SETS = ${variant.hasSets};
const LEAVES = ${variant.leaves};
const PAUSES = ${variant.pauses};
const MISSING = 0x7fffffffi;
const ONE = 0x3f800000i;

// [slots, ROWS] keys. A lane's bank depends only on its row, so lanes at different splits never conflict.
var<workgroup> tile: array<i32, ${variant.slots * TILE_ROWS}>;

// Keys order as the values do, and both zeros have the same one. A positive value's key is its bits.
fn keyOf(bits: u32) -> i32 {
  let magnitude = bits & 0x7fffffffu;
  let key = select(i32(magnitude), -i32(magnitude), bits != magnitude);
  return select(key, MISSING, magnitude > 0x7f800000u);
}

fn loadTile(firstRow: u32, rows: u32, lane: u32) {
  for (var slot = lane % RUN; slot < model.slots; slot += RUN) {
    let first = firstRow * job.features + model.features[slot];
    for (var row = lane / RUN; row < rows; row += ROWS / RUN) {
      tile[slot * ROWS + row] = keyOf(x[first + row * job.features]);
    }
  }
}

fn keyAt(source: u32, row: u32, lane: u32) -> i32 {
  if (ALL_IN_TILE || source < TILE) {
    return tile[source + lane];
  }
  return keyOf(x[row * job.features + (source - TILE)]);
}

fn goesRight(node: vec4u, key: i32) -> u32 {
  let missingRight = node.w & ${MISSING_RIGHT}u;
  if (!HAS_SETS || (node.w & ${CATEGORICAL}u) == 0u) {
    return select(u32(key > bitcast<i32>(node.x)), missingRight, key == MISSING);
  }
  if (key == MISSING || (key != 0 && key < ONE)) {
    return missingRight;
  }
  let value = bitcast<f32>(key);
  if (value != floor(value) || value >= f32(sets[node.x])) {
    return missingRight;
  }
  let bit = min(u32(value), sets[node.x + 1u] - 1u);
  return 1u - extractBits(sets[node.x + 2u + bit / 32u], bit % 32u, 1u);
}

// Returns the leaf that a row reaches from a node or, with PAUSES, where it is after the pass's levels.
fn walk(start: u32, row: u32, lane: u32) -> u32 {
  var at = start;
  var node = nodes[at];
  for (var level = 0u; node.z != 0u && (!PAUSES || level < job.levels); level++) {
    at = node.z + goesRight(node, keyAt(node.y, row, lane));
    node = nodes[at];
  }
  return at;
}

@compute @workgroup_size(ROWS)
fn main(
  @builtin(workgroup_id) id: vec3u,
  @builtin(num_workgroups) grid: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let rows = arrayLength(&x) / job.features;
  let row = id.x * ROWS + lane;
  loadTile(id.x * ROWS, min(rows - id.x * ROWS, ROWS), lane);
  workgroupBarrier();
  if (row >= rows) {
    return;
  }

  let runs = grid.y / job.groups;
  let group = id.y / runs;
  // The last run of columns may be short. Its spare sums repeat the last column, and are not stored.
  let firstColumn = id.y % runs * COLUMNS;
  let last = min(job.leafWidth - firstColumn, COLUMNS) - 1u;
  let results = row * job.width + group * job.leafWidth + firstColumn;
  // A pass adds to the sums of the one before, so they are the same however the trees are split.
  var sums: array<f32, COLUMNS>;
  if (!LEAVES && job.firstTree > 0u) {
    for (var k = 0u; k < COLUMNS; k++) {
      sums[k] = out[results + min(k, last)];
    }
  }

  let cursor = id.y * rows + row;
  for (var tree = job.firstTree + group; tree < job.endTree; tree += job.groups) {
    let root = model.roots[tree];
    var at = root;
    if (PAUSES && job.resumes != 0u) {
      at = cursors[cursor];
    }
    at = walk(at, row, lane);
    if (PAUSES && job.finishes == 0u) {
      cursors[cursor] = at;
      return;
    }
    if (LEAVES) {
      out[row * job.width + tree] = f32(at - root);
    } else {
      for (var k = 0u; k < COLUMNS; k++) {
        sums[k] += values[at * job.leafWidth + firstColumn + min(k, last)];
      }
    }
  }

  // The loops over the sums have a constant length, which lets the compiler keep them in registers.
  for (var k = 0u; k < COLUMNS; k++) {
    if (!LEAVES && k <= last) {
      out[results + k] = sums[k];
    }
  }
}`;
  return { name: 'traverse', code };
}
