// The frame of a training kernel: its bindings, the shared structs, and helpers that several kernels use.
import { BINS } from '../../../data/bins.js';
import type { Shader } from '../gpu.js';
import { CELL_WORDS, declareStructs, FeatureKind, LANES, ORDER, TreeCounters } from './structs.js';
import { WIDE } from './wide.js';

/** A build's counts and carries over this many rows must fit the 11, 10 and 11 bits of a packed word. */
export const TILE_ROWS = 7 * LANES;

/** A shader whose bindings have the names of the buffers that they take, in order. */
export interface TrainingShader<Name extends string> extends Shader {
  readonly bindings: readonly Name[];
}

type Binding = readonly [addressSpace: string, type: string];

export const uniform = (type: string): Binding => ['uniform', type];
export const reads = (element: string): Binding => ['storage', `array<${element}>`];
export const writes = (element: string): Binding => ['storage, read_write', `array<${element}>`];

const HELPERS = /* wgsl */ `${WIDE}
const NONE = 0xffffffffu;

// The values of Child.source.
const NOWHERE = 0u;
const ROWS = 1u;
const PARENT = 2u;

const NOT_SEARCHED = 0u;
const NO_SPLIT = 1u;

const COMMITS = ${ORDER.commits}u;
const IS_GIVEN = ${ORDER.isGiven}u;
const IS_SAMPLED = ${ORDER.isSampled}u;

// An entry is that of drawNodeFeatures, with this bit set if the feature's histogram is built.
const IS_BUILT = 0x80000000u;

// The hashRow of core/random.ts.
fn hashRow(seed: u32, row: u32) -> u32 {
  let counter = seed + row * 0x9e3779b9u;
  var bits = (counter ^ (counter >> 16u)) * 0x21f0aaadu;
  bits = (bits ^ (bits >> 15u)) * 0x735a2d97u;
  return bits ^ (bits >> 15u);
}

fn ringEntry(roundIndex: u32, tree: u32) -> u32 {
  return roundIndex % fit.ring * fit.trees + tree;
}

fn countersAt(roundIndex: u32, tree: u32) -> u32 {
  return fit.spanWords + ringEntry(roundIndex, tree) * fit.treeWords;
}

fn recordsAt(roundIndex: u32, tree: u32) -> u32 {
  return ringEntry(roundIndex, tree) * (2u * fit.leaves - 1u);
}

// A job's span in a shard is 4 counters: the begin and end of its left child's rows, and of its right child's.
fn spanAt(shard: u32, job: u32) -> u32 {
  return 4u * (shard * fit.planners * fit.jobs + job);
}

// The begin and end of a child's rows in a shard, once its job has been partitioned.
fn rangeOf(shard: u32, job: u32, side: u32) -> vec2u {
  let at = spanAt(shard, job) + 2u * side;
  return vec2u(atomicLoad(&state.counters[at]), atomicLoad(&state.counters[at + 1u]));
}

// A planner has two lists of rows in a shard. The nodes of one depth use one list, and their children the other.
fn orderAt(job: u32, depth: u32) -> u32 {
  return (2u * (job / fit.jobs) + depth % 2u) * fit.rows;
}

fn shareOf(range: vec2u, part: Part) -> vec2u {
  let size = (range.y - range.x + part.count - 1u) / part.count;
  let begin = range.x + size * part.index;
  return min(vec2u(begin, begin + size), vec2u(range.y));
}

// Each job has [3, features] entries: those of its two children, and room to shuffle features in.
fn entriesAt(job: u32, side: u32) -> u32 {
  return (3u * job + side) * fit.features;
}

fn candidatesAt(job: u32, side: u32) -> u32 {
  return (2u * job + side) * fit.features;
}

// Each job has two histograms for its children's rows to be added to. The planners' slots come after those.
fn freshHistogram(job: u32, side: u32) -> u32 {
  return 2u * job + side;
}

// Histograms are u32 [histograms, leafWidth, features, 5 words, 256 bins].
fn cellAt(histogram: u32, column: u32, feature: u32, bin: u32) -> u32 {
  return ((histogram * leafWidth() + column) * fit.features + feature) * ${CELL_WORDS * BINS}u + bin;
}

// The powers of two that bring a tree's largest |gradient| and hessian just under 2^31.
fn scalesOf(roundIndex: u32, tree: u32) -> vec2f {
  let at = countersAt(roundIndex, tree);
  let largest = vec2u(
    atomicLoad(&state.counters[at + ${TreeCounters.at.largestGradient}u]),
    atomicLoad(&state.counters[at + ${TreeCounters.at.largestHessian}u]),
  );
  return bitcast<vec2f>((284u - max(largest >> vec2u(23u), vec2u(37u))) << vec2u(23u));
}
`;

/** The scale that `scalesOf` gives to a tree whose largest value has these float32 bits. */
export function fixedPointScale(largest: number): number {
  return 2 ** (157 - Math.max(largest >>> 23, 37));
}

/** Needs the binding `features`. */
export const FEATURE_KINDS = /* wgsl */ `
fn kindAt(feature: u32) -> u32 {
  return feature * (${FeatureKind.words}u + fit.groupWords);
}

fn isCategory(feature: u32) -> bool {
  return features[kindAt(feature) + ${FeatureKind.at.isCategory}u] == 1u;
}

fn binCountOf(feature: u32) -> u32 {
  return features[kindAt(feature) + ${FeatureKind.at.bins}u];
}

fn monotoneDirection(feature: u32) -> f32 {
  return bitcast<f32>(features[kindAt(feature) + ${FeatureKind.at.direction}u]);
}
`;

/** Needs the binding `bins`. */
export const BIN_OF = /* wgsl */ `
fn binOf(row: u32, feature: u32) -> u32 {
  return extractBits(bins[row * fit.rowWords + feature / 4u], feature % 4u * 8u, 8u);
}
`;

/** Needs the bindings `bins` and `records`. */
export const LEAF_OF = /* wgsl */ `${BIN_OF}
// The row's leaf, counted from the tree's first record.
fn leafOf(row: u32, root: u32) -> u32 {
  var node = 0u;
  var feature = records[root].feature;
  while (feature != NONE) {
    let bin = binOf(row, feature);
    node = records[root + node].left + 1u - extractBits(records[root + node].sides[bin / 32u], bin % 32u, 1u);
    feature = records[root + node].feature;
  }
  return node;
}
`;

export const MAIN = /* wgsl */ `
@compute @workgroup_size(${LANES})
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
)`;

/** The usual width of 1 is a constant, so that loops over a leaf's columns compile to nothing. */
function declareWidth(leafWidth: number): string {
  return `fn leafWidth() -> u32 { return ${leafWidth === 1 ? '1u' : 'fit.leafWidth'}; }\n`;
}

/** `code` must use `fit`, `state` and each of `own`, of which a device need allow only 7 in storage. */
export function trainingShader<Name extends string>(
  name: string,
  leafWidth: number,
  own: Record<Name, Binding>,
  code: string,
): TrainingShader<Name | 'fit' | 'state'> {
  const all = { fit: uniform('Fit'), state: ['storage, read_write', 'State'], ...own };
  const declarations = Object.entries(all).map(
    ([buffer, [space, type]], index) =>
      `@group(0) @binding(${index}) var<${space}> ${buffer}: ${type};\n`,
  );
  return {
    name,
    bindings: Object.keys(all) as Name[],
    code: `${declareWidth(leafWidth)}${declareStructs(leafWidth)}${declarations.join('')}${HELPERS}${code}`,
  };
}
