// The words that cross between host and device in a step, laid out as the shaders' structs are.
import { sum } from '../../core/math.js';
import { BIN_SET_WORDS } from '../../tree/bin-set.js';
import type { Sums } from '../../tree/gain.js';
import {
  type Build,
  type Node,
  type SearchNode,
  type Split,
  searchNodes,
} from '../../tree/splitter.js';
import type { Buffers } from './buffers.js';
import { CELL_WORDS, JOB_HEADER_WORDS, NONE } from './shaders/common.js';
import { TILE_ROWS } from './shaders/histogram.js';
import { RESULT_HEADER_WORDS, resultWords } from './shaders/search.js';

/** Workgroups in a dispatch over rows: several for each core of the largest GPUs. */
export const WANTED_GROUPS = 2048;

export function floatBits(...values: number[]): Uint32Array {
  return new Uint32Array(Float32Array.from(values).buffer);
}

export interface RowJob {
  readonly node: Node;
  /** The words of the shader's own fields. Every job of a dispatch has the same number. */
  readonly fields: readonly number[];
}

/** Shares about `wantedGroups` workgroups among the jobs, by their rows in the average shard. */
export function sendRowJobs(
  buffers: Buffers,
  label: string,
  jobs: readonly RowJob[],
  shards: number,
  wantedGroups = WANTED_GROUPS,
): { jobs: GPUBufferBinding; groups: number } {
  const size = JOB_HEADER_WORDS + jobs[0].fields.length;
  const words = new Uint32Array(jobs.length * size);
  const rowsPerGroup = Math.max(
    sum(jobs.map(({ node }) => node.count)) / wantedGroups,
    TILE_ROWS * shards,
  );
  let groups = 0;
  for (const [index, { node, fields }] of jobs.entries()) {
    const own = Math.max(Math.ceil(node.count / rowsPerGroup), 1);
    words.set([groups, own, node.id, node.tree, ...fields], index * size);
    groups += own;
  }
  return { jobs: buffers.send(label, words), groups };
}

/** Encodes the `SearchNode` structs in the order of `searchNodes`, with the features that each node drew. */
export function encodeSearchNodes(
  builds: readonly Build[],
  features: number,
): { nodes: Uint32Array; allowed: Uint32Array } {
  const restricted = searchNodes(builds).filter((node) => node.features).length;
  const allowed = new Uint32Array(Math.max(restricted * features, 1));
  const words: number[] = [];
  let used = 0;
  const add = ({ slot, tree, features: own, bounds }: SearchNode, sibling: number): void => {
    words.push(slot, tree, sibling, own ? used : NONE, ...floatBits(...bounds));
    if (!own) return;
    allowed.set(own, used);
    used += features;
  };
  for (const { built, derived } of builds) {
    add(built, NONE);
    if (derived) add(derived, built.slot);
  }
  return { nodes: Uint32Array.from(words), allowed };
}

export function decodeWide(words: Uint32Array, at: number): number {
  return (words[at + 1] | 0) * 2 ** 32 + words[at];
}

export function decodeSplits(words: Uint32Array, leafWidth: number): Split[] {
  const floats = new Float32Array(words.buffer);
  const splits: Split[] = [];
  for (let at = 0; at < words.length; at += resultWords(leafWidth)) {
    const cells = at + RESULT_HEADER_WORDS;
    const [gradientScale, hessianScale] = floats.subarray(cells - 2, cells);
    const sums = (first: number): Sums => ({
      count: words[first + 4],
      hessian: decodeWide(words, first + 2) / hessianScale,
      gradients: Array.from(
        { length: leafWidth },
        (_, k) => decodeWide(words, first + 2 * CELL_WORDS * k) / gradientScale,
      ),
    });
    splits.push({
      feature: words[at] | 0,
      leftBins: words.subarray(at + 1, at + 1 + BIN_SET_WORDS),
      rightBins: words.subarray(at + 1 + BIN_SET_WORDS, at + 1 + 2 * BIN_SET_WORDS),
      left: sums(cells),
      right: sums(cells + CELL_WORDS),
    });
  }
  return splits;
}
