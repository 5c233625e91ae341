import type { Shader } from '../gpu.js';
import { atomicAddWide, FIT, MAIN, rowJobs, WIDE } from './common.js';

const LEAF_JOBS = /* wgsl */ `${rowJobs('')}
@group(0) @binding(2) var<storage> ranges: array<vec2u>;
@group(0) @binding(3) var<storage> order: array<u32>;`;

/** Adds each leaf's values to its rows' scores. x: part of a job. */
export const addToScores: Shader = {
  name: 'addToScores',
  code: /* wgsl */ `${FIT}${LEAF_JOBS}
// [jobs, leafWidth]
@group(0) @binding(4) var<storage> values: array<f32>;
// [columns, rows]
@group(0) @binding(5) var<storage, read_write> scores: array<f32>;
${MAIN} {
  let job = jobOf(group.x);
  let part = partOf(ranges[jobs[job].node], job, group.x);
  for (var column = 0u; column < fit.leafWidth; column++) {
    let first = (jobs[job].tree * fit.leafWidth + column) * fit.rows;
    let value = values[job * fit.leafWidth + column];
    for (var at = part.x + lane; at < part.y; at += 256u) {
      scores[first + order[at]] += value;
    }
  }
}`,
};

/** Sums each leaf's weights, with 32 bits on either side of the point. x: part of a job. */
export const weigh: Shader = {
  name: 'weigh',
  code: /* wgsl */ `${FIT}${LEAF_JOBS}${WIDE}${atomicAddWide('totals', 1)}
// [rows], or one weight for all
@group(0) @binding(4) var<storage> weights: array<f32>;
// [jobs, 2]
@group(0) @binding(5) var<storage, read_write> totals: array<atomic<u32>>;
${MAIN} {
  _ = fit;
  let job = jobOf(group.x);
  let part = partOf(ranges[jobs[job].node], job, group.x);
  var total = vec2u();
  for (var at = part.x + lane; at < part.y; at += 256u) {
    let weight = weights[min(order[at], arrayLength(&weights) - 1u)];
    total = addWide(total, vec2u(u32(fract(weight) * 4294967296.0), u32(weight)));
  }
  atomicAddWide(2u * job, total);
}`,
};
