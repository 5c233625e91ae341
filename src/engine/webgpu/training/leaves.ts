// The host's work on the leaves of a round that it drives: adding its own values, and measuring residuals.
import { spans } from '../../../core/math.js';
import { GRID_POINTS, type ResidualGrid } from '../../../tree/contract.js';
import { treeSpan } from '../../../tree/records.js';
import { addLeafValues, Grid, histogramResiduals } from '../shaders/leaves.js';
import { readWide } from '../shaders/wide.js';
import type { DecodedRound } from './decode.js';
import type { DeviceFit } from './device-fit.js';

/** Bounds the memory of one pass for histograms of residuals. */
const GRIDS_PER_PASS = 4096;

export class Leaves {
  private readonly fit: DeviceFit;
  /** [nodes] each node's entry in a table of [trees, the most records of any], and that table's length. */
  private readonly entries: Int32Array;
  private readonly length: number;

  constructor(fit: DeviceFit, { nodes, records }: DecodedRound) {
    const trees = Array.from(nodes.roots, (_, tree) => treeSpan(nodes, tree));
    const stride = Math.max(...trees.map(([root, end]) => end - root));
    this.fit = fit;
    this.length = trees.length * stride;
    this.entries = records.slice();
    for (const [tree, [root, end]] of trees.entries()) {
      for (let node = root; node < end; node++) this.entries[node] += tree * stride;
    }
  }

  /** Adds the entry of each row's leaf in `values`, which is [nodes, leafWidth], to its cells of `sums`. */
  add(values: Float64Array, sums: 'scores' | 'pairs'): void {
    const { fit } = this;
    const { leafWidth } = fit.task;
    const table = new Float32Array(this.length * leafWidth);
    for (let i = 0; i < values.length; i++)
      table[this.entries[Math.floor(i / leafWidth)] * leafWidth + (i % leafWidth)] = values[i];
    fit.queue.checked(() => {
      const sent = fit.buffers.send('values', table);
      const shader = addLeafValues(leafWidth);
      fit.queue.dispatch(
        fit.shards.map((shard) =>
          fit.bind(shader, shard, fit.walkSize(shard), { values: sent, sums: shard[sums] }),
        ),
      );
    });
  }

  async histogramResiduals(grids: readonly ResidualGrid[]): Promise<Float64Array[]> {
    const histograms: Float64Array[] = [];
    for (const span of spans(grids.length, GRIDS_PER_PASS)) {
      const words = await this.tallyResiduals(grids.slice(...span));
      for (let at = 0; at < words.length; at += 2 * GRID_POINTS)
        histograms.push(
          new Float64Array(GRID_POINTS).map((_, point) => readWide(words, at + 2 * point)),
        );
    }
    return histograms;
  }

  private async tallyResiduals(grids: readonly ResidualGrid[]): Promise<Uint32Array> {
    const { fit } = this;
    const table = new Uint32Array(this.length * Grid.words);
    for (const [index, { leaf, centre, spacing }] of grids.entries()) {
      const grid = Grid.pack({ number: index + 1, centre, density: 1 / spacing });
      table.set(grid, this.entries[leaf] * Grid.words);
    }
    const length = 2 * GRID_POINTS * grids.length;
    const [words] = await fit.queue.collect(() => {
      const masses = fit.buffers.reuse('masses', 4 * length);
      const own = { grids: fit.buffers.send('grids', table), masses };
      const shader = histogramResiduals(fit.task.leafWidth);
      fit.queue.send((encoder) => encoder.clearBuffer(masses.buffer));
      fit.queue.dispatch(
        fit.shards.map((shard) => fit.bind(shader, shard, fit.walkSize(shard), own)),
      );
      return fit.queue.read([{ buffer: masses.buffer, start: 0, length }]);
    });
    return words;
  }
}
