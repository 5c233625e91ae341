import type { Shader } from '../gpu.js';
import { FIT, LANES, MAIN, rowJobs } from './common.js';

const JOBS = rowJobs(
  `left: u32, right: u32, isOddDepth: u32, feature: u32, leftBins: array<u32, 8>,`,
);
const ROWS_PER_LANE = 8;

/** Gives each job's two children empty row ranges, at the two ends of the span that they share. A lane takes a job. */
export const openChildren: Shader = {
  name: 'openChildren',
  code: /* wgsl */ `${FIT}${JOBS}
@group(0) @binding(2) var<storage, read_write> ranges: array<vec2u>;
${MAIN} {
  let index = group.x * 256u + lane;
  if (index < arrayLength(&jobs)) {
    let parent = ranges[jobs[index].node];
    let room = select(parent + fit.rows, parent - fit.rows, jobs[index].isOddDepth == 1u);
    ranges[jobs[index].left] = room.xx;
    ranges[jobs[index].right] = room.yy;
  }
}`,
};

/**
 * Each tile of rows claims room in both children with one atomic apiece. The order that results
 * varies from run to run, which changes no sum, since they are integers.
 */
export const partition: Shader = {
  name: 'partition',
  code: /* wgsl */ `${FIT}${JOBS}
// [nodes, 2]
@group(0) @binding(2) var<storage, read_write> ranges: array<atomic<u32>>;
// [rows, rowWords]
@group(0) @binding(3) var<storage> bins: array<u32>;
@group(0) @binding(4) var<storage, read_write> order: array<u32>;

var<workgroup> sharedPart: vec2u;
// The tile's left rows so far in the low half, and its right rows in the high half.
var<workgroup> tally: atomic<u32>;
var<workgroup> starts: vec2u;
${MAIN} {
  let job = jobOf(group.x);
  let feature = jobs[job].feature;
  if (lane == 0u) {
    let at = 2u * jobs[job].node;
    sharedPart = partOf(vec2u(atomicLoad(&ranges[at]), atomicLoad(&ranges[at + 1u])), job, group.x);
  }
  let part = workgroupUniformLoad(&sharedPart);

  for (var tile = part.x; tile < part.y; tile += ${LANES * ROWS_PER_LANE}u) {
    var rows: array<u32, ${ROWS_PER_LANE}>;
    var sides: array<u32, ${ROWS_PER_LANE}>;
    var places: array<u32, ${ROWS_PER_LANE}>;
    // All loads come before the first atomic, so that they overlap.
    for (var i = 0u; i < ${ROWS_PER_LANE}u; i++) {
      rows[i] = order[min(tile + i * 256u + lane, part.y - 1u)];
      let bin = extractBits(bins[rows[i] * fit.rowWords + feature / 4u], feature % 4u * 8u, 8u);
      sides[i] = 1u - extractBits(jobs[job].leftBins[bin / 32u], bin % 32u, 1u);
    }
    for (var i = 0u; i < ${ROWS_PER_LANE}u; i++) {
      if (tile + i * 256u + lane < part.y) {
        places[i] = extractBits(atomicAdd(&tally, 1u << (16u * sides[i])), 16u * sides[i], 16u);
      }
    }
    workgroupBarrier();
    if (lane == 0u) {
      let counts = atomicExchange(&tally, 0u);
      starts = vec2u(
        atomicAdd(&ranges[2u * jobs[job].left + 1u], counts & 0xffffu),
        atomicSub(&ranges[2u * jobs[job].right], counts >> 16u) - (counts >> 16u),
      );
    }
    workgroupBarrier();
    for (var i = 0u; i < ${ROWS_PER_LANE}u; i++) {
      if (tile + i * 256u + lane < part.y) {
        order[select(starts.x, starts.y, sides[i] == 1u) + places[i]] = rows[i];
      }
    }
  }
}`,
};
