// Histogram binning (Ke et al., 2017): each feature value is reduced to one of 256 bins.
import { roundUp } from '../core/math.js';

/** Bin 0 is for missing values; bins 1 to 255 are for the rest. */
export const MISSING_BIN = 0;
export const BINS = 256;
/** Bin edges are quantiles of at most this many rows, which leaves hundreds of rows per bin. */
export const SAMPLE_ROWS = 200_000;

export interface FeatureBins {
  readonly categorical: boolean;
  /** The edges between bins, ascending. A coded value is in bin 1 + (the number of edges below it). */
  readonly edges: Float64Array;
}

/** A cache key for a table's bins. The seed matters only if the table is long enough to be sampled. */
export function binningKey(
  rows: number,
  { maxBins, seed }: { maxBins: number; seed: number },
): string {
  return rows > SAMPLE_ROWS ? `${maxBins}/${seed}` : `${maxBins}`;
}

/** Rows are padded so that kernels can read them as 32-bit words. */
export function rowStride(features: number): number {
  return roundUp(features, 4);
}

/** How many bins a feature uses, the missing bin included. */
export function binCount({ edges }: FeatureBins): number {
  return edges.length + 2;
}

/** Gives each category a bin. Beyond `maxBins`, the rarest categories share the last bin. */
export function categoryBins(categories: number, maxBins: number): FeatureBins {
  const length = Math.max(Math.min(categories, maxBins) - 1, 0);
  return { categorical: true, edges: Float64Array.from({ length }, (_, code) => code) };
}

/** The centre of each bin but the missing one. Centres are NaN if there are fewer than two edges. */
function binCentres({ edges }: FeatureBins): number[] {
  const last = edges.length - 1;
  // The outer bins are taken to be as wide as their neighbours.
  const bounds = [
    edges[0] - (edges[1] - edges[0]),
    ...edges,
    edges[last] + (edges[last] - edges[last - 1]),
  ];
  return bounds.slice(1).map((high, index) => bounds[index] / 2 + high / 2);
}

/** [features, 256] where each bin lies between its feature's lowest (0) and highest (1) values. */
export function binPositions(features: readonly FeatureBins[]): Float32Array {
  const positions = new Float32Array(features.length * BINS);
  for (const [index, feature] of features.entries()) {
    const centres = binCentres(feature);
    const span = centres[centres.length - 1] - centres[0];
    const positionOf = (centre: number, rank: number): number =>
      Number.isFinite(span) ? (centre - centres[0]) / span : rank / centres.length;
    positions.set(centres.map(positionOf), index * BINS + 1);
  }
  return positions;
}
