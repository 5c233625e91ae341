import { GRID_MIDDLE } from '../../../tree/contract.js';
import type { Shader } from '../gpu.js';
import { atomicAddWide, FIT, MAIN, rowJobs, WIDE } from './common.js';

const leafJobs = (fields = ''): string => /* wgsl */ `${rowJobs(fields)}
@group(0) @binding(2) var<storage> ranges: array<vec2u>;
@group(0) @binding(3) var<storage> order: array<u32>;`;

/** Adds each leaf's values to its rows' scores. x: part of a job. */
export const addToScores: Shader = {
  name: 'addToScores',
  code: /* wgsl */ `${FIT}${leafJobs()}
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
export const sumWeights: Shader = {
  name: 'sumWeights',
  code: /* wgsl */ `${FIT}${leafJobs()}${WIDE}${atomicAddWide('totals', 1)}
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

/** Shares each row's fixed-point hessian between two points of its job's grid. x: part of a job. */
export const histogramResiduals: Shader = {
  name: 'histogramResiduals',
  code: /* wgsl */ `${FIT}${leafJobs('centre: f32, density: f32,')}${atomicAddWide('totals', 1)}
// [columns, rows] each
@group(0) @binding(4) var<storage> targets: array<f32>;
@group(0) @binding(5) var<storage> scores: array<f32>;
@group(0) @binding(6) var<storage> pairs: array<vec2f>;
@group(0) @binding(7) var<storage> maxima: array<vec2u>;
// [jobs, 256 points, 2]
@group(0) @binding(8) var<storage, read_write> totals: array<atomic<u32>>;

var<workgroup> masses: array<atomic<u32>, 512>;

fn addMass(point: u32, mass: u32) {
  let before = atomicAdd(&masses[2u * point], mass);
  if (before + mass < before) {
    atomicAdd(&masses[2u * point + 1u], 1u);
  }
}
${MAIN} {
  let job = jobOf(group.x);
  let part = partOf(ranges[jobs[job].node], job, group.x);
  let scale = fixedPointScale(maxima[jobs[job].tree].y);
  for (var at = part.x + lane; at < part.y; at += 256u) {
    let cell = jobs[job].tree * fit.rows + order[at];
    let offset = (targets[cell] - scores[cell] - jobs[job].centre) * jobs[job].density;
    let place = clamp(offset + ${GRID_MIDDLE}.0, 0.0, 255.0);
    let point = min(u32(place), 254u);
    let hessian = ceil(pairs[cell].y * scale);
    let upper = u32(hessian * (place - f32(point)));
    addMass(point, u32(hessian) - upper);
    addMass(point + 1u, upper);
  }
  workgroupBarrier();
  atomicAddWide(2u * (256u * job + lane), vec2u(atomicLoad(&masses[2u * lane]), atomicLoad(&masses[2u * lane + 1u])));
}`,
};
