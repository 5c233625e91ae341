// Sends each job's rows to its two children. Each tile of rows claims room in both with one atomic
// apiece. The order that results varies from run to run, which changes no sum, since sums are integers.
import { LANES, PURITY } from './structs.js';

const ROWS_PER_LANE = 8;

export const PARTITION = /* wgsl */ `
var<workgroup> sharedRange: vec2u;
// The tile's left rows so far in the low half, and its right rows in the high half.
var<workgroup> sideCounts: atomic<u32>;
var<workgroup> starts: vec2u;

// Each row's target key comes after the planners' lists.
fn keyOf(row: u32) -> u32 {
  return order[2u * fit.planners * fit.rows + row];
}

fn noteKey(job: u32, side: u32, key: u32) {
  let child = &state.jobs[job].children[side];
  let lowest = atomicLoad(&(*child).lowestKey);
  let highest = atomicLoad(&(*child).highestKey);
  // Two different keys settle that a node is not pure, so few rows need to write.
  if (lowest >= highest && (key < lowest || key > highest)) {
    atomicMin(&(*child).lowestKey, key);
    atomicMax(&(*child).highestKey, key);
  }
}

// A root's job takes every row, and sends left those that are in the round's sample and have weight.
fn partitionPart(part: Part, lane: u32) {
  let job = part.job;
  let span = spanAt(fit.shard, job);
  if (lane == 0u) {
    sharedRange = shareOf(vec2u(atomicLoad(&state.counters[span]), atomicLoad(&state.counters[span + 3u])), part);
  }
  let range = workgroupUniformLoad(&sharedRange);
  let depth = state.jobs[job].depth;
  let feature = state.jobs[job].feature;
  let firstPair = state.jobs[job].tree * leafWidth() * fit.rows;
  let source = orderAt(job, depth + 1u);
  let destination = orderAt(job, depth);

  for (var tile = range.x; tile < range.y; tile += ${LANES * ROWS_PER_LANE}u) {
    var rows: array<u32, ${ROWS_PER_LANE}>;
    var sides: array<u32, ${ROWS_PER_LANE}>;
    var places: array<u32, ${ROWS_PER_LANE}>;
    // All loads come before the first atomic, so that they overlap.
    for (var i = 0u; i < ${ROWS_PER_LANE}u; i++) {
      let at = min(tile + i * 256u + lane, range.y - 1u);
      if (depth == 0u) {
        rows[i] = at;
        sides[i] = u32(!(pairs[firstPair + at].y > 0.0));
      } else {
        rows[i] = order[source + at];
        let bin = binOf(rows[i], feature);
        sides[i] = 1u - extractBits(state.jobs[job].leftBins[bin / 32u], bin % 32u, 1u);
      }
    }
    for (var i = 0u; i < ${ROWS_PER_LANE}u; i++) {
      if (tile + i * 256u + lane < range.y) {
        places[i] = extractBits(atomicAdd(&sideCounts, 1u << (16u * sides[i])), 16u * sides[i], 16u);
      }
    }
    workgroupBarrier();
    if (lane == 0u) {
      let counts = atomicExchange(&sideCounts, 0u);
      starts = destination + vec2u(
        atomicAdd(&state.counters[span + 1u], counts & 0xffffu),
        atomicSub(&state.counters[span + 2u], counts >> 16u) - (counts >> 16u),
      );
    }
    workgroupBarrier();
    for (var i = 0u; i < ${ROWS_PER_LANE}u; i++) {
      if (tile + i * 256u + lane < range.y) {
        order[select(starts.x, starts.y, sides[i] == 1u) + places[i]] = rows[i];
      }
    }
    if (fit.purity == ${PURITY.byKeys}u) {
      for (var i = 0u; i < ${ROWS_PER_LANE}u && tile + i * 256u + lane < range.y; i++) {
        noteKey(job, sides[i], keyOf(rows[i]));
      }
    }
  }
}
`;
