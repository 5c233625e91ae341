import { roundUp } from '../core/math.js';

/** Bin 0 is for missing values; bins 1 to 255 are for the rest. */
export const MISSING_BIN = 0;
export const BINS = 256;

export interface FeatureBins {
  readonly categorical: boolean;
  /** Ascending. A coded value is in bin 1 + (the number of edges below it). */
  readonly edges: Float64Array;
}

/** The training features at one byte per cell. */
export interface BinnedTable {
  readonly rows: number;
  readonly features: readonly FeatureBins[];
  /** Bytes per row. */
  readonly stride: number;
  /** [rows, stride] */
  readonly bins: Uint8Array;
}

/** Rows are padded so that kernels can read them as 32-bit words. */
export function rowStride(features: number): number {
  return roundUp(features, 4);
}

/** How many bins a feature uses, the missing bin included. */
export function binCount({ edges }: FeatureBins): number {
  return edges.length + 2;
}

/** A bin for each category, except that those past `maxBins`, the rarest, share the last. */
export function categoryBins(categories: number, maxBins: number): FeatureBins {
  const length = Math.max(Math.min(categories, maxBins) - 1, 0);
  return { categorical: true, edges: Float64Array.from({ length }, (_, code) => code) };
}
