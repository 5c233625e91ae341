import { largest } from '../../core/math.js';
import { type BinnedTable, onHost } from '../../data/binned-table.js';
import { binCount, MISSING_BIN } from '../../data/bins.js';

/** All numeric or all categorical features. They form a [features, bins] block, searched at once. */
export interface FeatureBlock {
  readonly categorical: boolean;
  readonly features: readonly number[];
  readonly bins: number;
  readonly firstCell: number;
  readonly hasMissing: boolean;
}

/** Where each feature's bins are in a node's flat histogram. */
export interface HistogramLayout {
  readonly blocks: readonly FeatureBlock[];
  /** [features] the cell of each feature's bin 0. */
  readonly firstCells: Int32Array;
  readonly cells: number;
}

function hasMissing(table: BinnedTable, feature: number): boolean {
  const { bins, stride } = onHost(table);
  for (let at = feature; at < bins.length; at += stride) if (bins[at] === MISSING_BIN) return true;
  return false;
}

export function layOutHistogram(table: BinnedTable): HistogramLayout {
  const firstCells = new Int32Array(table.features.length);
  const blocks: FeatureBlock[] = [];
  let cells = 0;
  for (const categorical of [false, true]) {
    const features = table.features.flatMap((each, index) =>
      each.categorical === categorical ? index : [],
    );
    if (features.length === 0) continue;
    const bins = largest(features.map((feature) => binCount(table.features[feature])));
    const anyMissing = features.some((feature) => hasMissing(table, feature));
    blocks.push({ categorical, features, bins, firstCell: cells, hasMissing: anyMissing });
    for (const feature of features) {
      firstCells[feature] = cells;
      cells += bins;
    }
  }
  return { blocks, firstCells, cells };
}
