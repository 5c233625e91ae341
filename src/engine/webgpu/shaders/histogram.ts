import type { Shader } from '../gpu.js';
import { atomicAddWide, FIT, LANES, MAIN, rowJobs, SEARCH_NODES, WIDE } from './common.js';

/** A tile's count and carries must fit the 11, 10 and 11 bits of a packed word. */
export const TILE_ROWS = 7 * LANES;

/** Bytes of workgroup memory that each feature takes. */
export const FEATURE_BYTES = 3 * 4 * 256;

/**
 * Sums rows into workgroup memory, then adds that to the node's histogram. A cell is three words:
 * the low halves of the gradient and the hessian, and one that packs the count and both carries.
 * After each tile, lane b moves the packed words of bin b into registers.
 * x: (column, group of `features` features, 4 or 8). y: part of a job.
 */
export function buildHistogram(features: number): Shader {
  const code = /* wgsl */ `${FIT}${rowJobs('slot: u32,')}${atomicAddWide('histograms', 256)}
@group(0) @binding(2) var<storage> ranges: array<vec2u>;
@group(0) @binding(3) var<storage> bins: array<u32>;
@group(0) @binding(4) var<storage> order: array<u32>;
@group(0) @binding(5) var<storage> pairs: array<vec2f>;
@group(0) @binding(6) var<storage> maxima: array<vec2u>;
@group(0) @binding(7) var<storage, read_write> histograms: array<atomic<u32>>;

const FEATURES = ${features}u;
var<workgroup> lowGradients: array<atomic<u32>, FEATURES * 256u>;
var<workgroup> lowHessians: array<atomic<u32>, FEATURES * 256u>;
var<workgroup> packed: array<atomic<u32>, FEATURES * 256u>;

fn addToCell(cell: u32, gradient: u32, hessian: u32) {
  let gradientBefore = atomicAdd(&lowGradients[cell], gradient);
  let hessianBefore = atomicAdd(&lowHessians[cell], hessian);
  // A negative gradient's own high word is all ones.
  let gradientHigh = u32(gradientBefore + gradient < gradientBefore) - (gradient >> 31u);
  let hessianHigh = u32(hessianBefore + hessian < hessianBefore);
  atomicAdd(&packed[cell], 1u + (hessianHigh << 11u) + (gradientHigh << 21u));
}
${MAIN} {
  let job = jobOf(group.y);
  let part = partOf(ranges[jobs[job].node], job, group.y);
  let column = group.x % fit.leafWidth;
  let firstFeature = group.x / fit.leafWidth * FEATURES;
  let features = min(FEATURES, fit.features - firstFeature);
  let firstPair = (jobs[job].tree * fit.leafWidth + column) * fit.rows;
  let largest = maxima[jobs[job].tree];
  let scale = vec2f(fixedPointScale(largest.x), fixedPointScale(largest.y));
  // The high words of the gradient and the hessian, and the count.
  var highs: array<vec3u, FEATURES>;

  for (var tile = part.x; tile < part.y; tile += ${TILE_ROWS}u) {
    for (var at = tile + lane; at < min(tile + ${TILE_ROWS}u, part.y); at += 256u) {
      let row = order[at];
      let pair = pairs[firstPair + row];
      let word = row * fit.rowWords + firstFeature / 4u;
      let words = vec2u(bins[word], bins[word + u32(features > 4u)]);
      if (pair.y > 0.0) {
        let whole = round(pair * scale);
        let gradient = bitcast<u32>(i32(whole.x));
        let hessian = max(u32(whole.y), 1u);
        for (var turn = 0u; turn < FEATURES; turn++) {
          // Lanes take the features in different orders, so that few collide on a common value.
          let feature = (turn + lane) % FEATURES;
          if (feature < features) {
            let bin = (select(words.x, words.y, feature >= 4u) >> (feature % 4u * 8u)) & 255u;
            addToCell(feature * 256u + bin, gradient, hessian);
          }
        }
      }
    }
    workgroupBarrier();
    for (var feature = 0u; feature < FEATURES; feature++) {
      let word = atomicExchange(&packed[feature * 256u + lane], 0u);
      highs[feature] += vec3u(u32(i32(word) >> 21u), (word >> 11u) & 1023u, word & 2047u);
    }
    workgroupBarrier();
  }

  for (var feature = 0u; feature < FEATURES; feature++) {
    let high = highs[feature];
    if (high.z > 0u) {
      let at = cellAt(jobs[job].slot, column, firstFeature + feature, lane);
      atomicAddWide(at, vec2u(atomicLoad(&lowGradients[feature * 256u + lane]), high.x));
      atomicAddWide(at + 512u, vec2u(atomicLoad(&lowHessians[feature * 256u + lane]), high.y));
      atomicAdd(&histograms[at + 1024u], high.z);
    }
  }
}`;
  return { name: 'buildHistogram', code };
}

const HISTOGRAMS = `${FIT}${SEARCH_NODES}
@group(0) @binding(2) var<storage, read_write> histograms: array<u32>;`;

/** Zeroes the histograms that are about to be built from rows. x: feature. y: node. */
export const clearHistograms: Shader = {
  name: 'clearHistograms',
  code: /* wgsl */ `${HISTOGRAMS}
${MAIN} {
  let node = nodes[group.y];
  if (node.sibling != NONE) {
    return;
  }
  for (var column = 0u; column < fit.leafWidth; column++) {
    for (var word = 0u; word < 5u; word++) {
      histograms[cellAt(node.slot, column, group.x, lane) + word * 256u] = 0u;
    }
  }
}`,
};

/** Turns each parent's histogram into its larger child's. x: feature. y: node. */
export const subtractSiblings: Shader = {
  name: 'subtractSiblings',
  code: /* wgsl */ `${HISTOGRAMS}${WIDE}
fn subtractAt(own: u32, other: u32) {
  let difference = subtractWide(
    vec2u(histograms[own], histograms[own + 256u]),
    vec2u(histograms[other], histograms[other + 256u]),
  );
  histograms[own] = difference.x;
  histograms[own + 256u] = difference.y;
}
${MAIN} {
  let node = nodes[group.y];
  if (node.sibling == NONE) {
    return;
  }
  for (var column = 0u; column < fit.leafWidth; column++) {
    let own = cellAt(node.slot, column, group.x, lane);
    let other = cellAt(node.sibling, column, group.x, lane);
    subtractAt(own, other);
    subtractAt(own + 512u, other + 512u);
    histograms[own + 1024u] -= histograms[other + 1024u];
  }
}`,
};
