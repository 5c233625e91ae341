// Kernels that the host calls between rounds. Each walks the rows down the latest round's trees.
// x: strides over the rows. They run once for each shard.
import { GRID_MIDDLE, GRID_POINTS } from '../../../tree/contract.js';
import type { Shader } from '../gpu.js';
import { f32, struct, u32 } from '../struct.js';
import { LEAF_OF, MAIN, reads, trainingShader, writes } from './common.js';
import { tallies } from './tally.js';

/** Adds each leaf's values, which are [trees, records, leafWidth], to its rows in `sums`, which is [columns, rows]. */
export const addLeafValues = (leafWidth: number) =>
  trainingShader(
    'addLeafValues',
    leafWidth,
    { bins: reads('u32'), records: reads('Record'), values: reads('f32'), sums: writes('f32') },
    /* wgsl */ `${LEAF_OF}${MAIN} {
  let latest = state.progress.settled - 1u;
  let recordsPerTree = arrayLength(&values) / (fit.trees * leafWidth());
  for (var row = group.x * 256u + lane; row < fit.rows; row += groups.x * 256u) {
    for (var tree = 0u; tree < fit.trees; tree++) {
      let leaf = tree * recordsPerTree + leafOf(row, recordsAt(latest, tree));
      for (var column = 0u; column < leafWidth(); column++) {
        sums[(tree * leafWidth() + column) * fit.rows + row] += values[leaf * leafWidth() + column];
      }
    }
  }
}`,
  );

/** A leaf's `ResidualGrid`. `number` counts the grids from 1, and is 0 for a leaf that has none. */
export const Grid = struct('Grid', { number: u32, centre: f32, density: f32 });

/**
 * Shares each row's fixed-point hessian between two points of its leaf's grid. `grids` is
 * [trees, records], and `masses` is [grids, points] of 64-bit sums.
 */
export const histogramResiduals = (leafWidth: number) =>
  trainingShader(
    'histogramResiduals',
    leafWidth,
    {
      bins: reads('u32'),
      records: reads('Record'),
      targets: reads('f32'),
      scores: reads('f32'),
      pairs: reads('vec2f'),
      grids: reads('Grid'),
      masses: writes('atomic<u32>'),
    },
    /* wgsl */ `${Grid.declaration}${LEAF_OF}${tallies('masses')}${MAIN} {
  let latest = state.progress.settled - 1u;
  let recordsPerTree = arrayLength(&grids) / fit.trees;
  for (var tree = 0u; tree < fit.trees; tree++) {
    let scale = scalesOf(latest, tree).y;
    for (var row = group.x * 256u + lane; row < fit.rows; row += groups.x * 256u) {
      let grid = grids[tree * recordsPerTree + leafOf(row, recordsAt(latest, tree))];
      if (grid.number == 0u) {
        continue;
      }
      let cell = tree * fit.rows + row;
      let offset = (targets[cell] - scores[cell] - grid.centre) * grid.density;
      let place = clamp(offset + ${GRID_MIDDLE}.0, 0.0, ${GRID_POINTS - 1}.0);
      let point = min(u32(place), ${GRID_POINTS - 2}u);
      let hessian = ceil(pairs[cell].y * scale);
      let upper = u32(hessian * (place - f32(point)));
      let at = 2u * (${GRID_POINTS}u * (grid.number - 1u) + point);
      tally(at, vec2u(u32(hessian) - upper, 0u));
      tally(at + 2u, vec2u(upper, 0u));
    }
  }
  flushTallies(lane);
}`,
  );

/** Interleaves derivatives that came from tfjs, for a round whose order has `ORDER.isGiven`. */
export const interleave: Shader = {
  name: 'interleave',
  code: /* wgsl */ `
@group(0) @binding(0) var<storage> gradients: array<f32>;
@group(0) @binding(1) var<storage> hessians: array<f32>;
@group(0) @binding(2) var<storage, read_write> pairs: array<vec2f>;
${MAIN} {
  for (var at = group.x * 256u + lane; at < arrayLength(&pairs); at += groups.x * 256u) {
    pairs[at] = vec2f(gradients[at], hessians[at]);
  }
}`,
};
