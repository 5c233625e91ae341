// Every training shader has 256 lanes per workgroup: one per bin, or a stride over rows.
export const LANES = 256;

/** Words in a histogram cell: a 64-bit gradient and hessian, and a count. */
export const CELL_WORDS = 5;

/** Binding 0. A shard is a run of rows with buffers of its own; `rows` is the shard's. */
export const FIT = /* wgsl */ `
struct Fit {
  rows: u32,
  features: u32,
  rowWords: u32,
  leafWidth: u32,
  minSamplesLeaf: u32,
  minHessian: f32,
  l2: f32,
  categorySmoothing: f32,
  l1: f32,
  isConstrained: u32,
}
@group(0) @binding(0) var<uniform> fit: Fit;

// Histograms are u32 [slots, leafWidth, features, 5 words, 256 bins].
fn cellAt(slot: u32, column: u32, feature: u32, bin: u32) -> u32 {
  return ((slot * fit.leafWidth + column) * fit.features + feature) * 1280u + bin;
}

// The power of two that brings the float32 with these bits just under 2^31.
fn fixedPointScale(largest: u32) -> f32 {
  return bitcast<f32>((284u - max(largest >> 23u, 37u)) << 23u);
}
`;

/** 64-bit two's complement integers as (low, high), which WGSL lacks. */
export const WIDE = /* wgsl */ `
fn addWide(a: vec2u, b: vec2u) -> vec2u {
  let low = a.x + b.x;
  return vec2u(low, a.y + b.y + u32(low < a.x));
}

fn subtractWide(a: vec2u, b: vec2u) -> vec2u {
  return vec2u(a.x - b.x, a.y - b.y - u32(a.x < b.x));
}

// Converts the magnitude and then applies the sign, since a small negative number's two words would cancel in float32.
fn wideToFloat(a: vec2u) -> f32 {
  let negative = a.y >= 0x80000000u;
  let magnitude = select(a, subtractWide(vec2u(), a), negative);
  return (f32(magnitude.y) * 4294967296.0 + f32(magnitude.x)) * select(1.0, -1.0, negative);
}
`;

/** Adds to a 64-bit sum in `array`, whose high word is `gap` after its low one. */
export function atomicAddWide(array: string, gap: number): string {
  return /* wgsl */ `
fn atomicAddWide(at: u32, value: vec2u) {
  let before = atomicAdd(&${array}[at], value.x);
  let high = value.y + u32(before + value.x < before);
  if (high != 0u) {
    atomicAdd(&${array}[at + ${gap}u], high);
  }
}
`;
}

/** Words that start every job: see `rowJobs`. */
export const JOB_HEADER_WORDS = 4;

/**
 * Binding 1. A job visits one node's rows, and several workgroups may share it. Only the device
 * knows how many of them a shard holds, so each workgroup takes an equal part of whatever is there.
 */
export function rowJobs(fields: string): string {
  return /* wgsl */ `
struct Job {
  firstGroup: u32,
  groups: u32,
  node: u32,
  tree: u32,
  ${fields}
}
@group(0) @binding(1) var<storage> jobs: array<Job>;

fn jobOf(group: u32) -> u32 {
  var low = 0u;
  var high = arrayLength(&jobs);
  while (high - low > 1u) {
    let middle = (low + high) / 2u;
    if (jobs[middle].firstGroup <= group) {
      low = middle;
    } else {
      high = middle;
    }
  }
  return low;
}

// Ranges are (begin, end) in the shard's order buffer.
fn partOf(range: vec2u, job: u32, group: u32) -> vec2u {
  let share = (range.y - range.x + jobs[job].groups - 1u) / jobs[job].groups;
  let begin = range.x + share * (group - jobs[job].firstGroup);
  return min(vec2u(begin, begin + share), vec2u(range.y));
}
`;
}

/** Binding 1 of the shaders that work on whole histograms. */
export const SEARCH_NODES = /* wgsl */ `
struct SearchNode {
  slot: u32,
  tree: u32,
  // The slot to subtract from this one, or NONE if this one is built from rows.
  sibling: u32,
  // Where this node's allowed features start, or NONE to allow all.
  allowed: u32,
  bounds: vec2f,
}
const NONE = 0xffffffffu;
@group(0) @binding(1) var<storage> nodes: array<SearchNode>;
`;

export const NONE = 0xffffffff;

export const MAIN = /* wgsl */ `
@compute @workgroup_size(${LANES})
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
)`;
