export interface BinningOptions {
  readonly maxBins: number;
  readonly seed: number;
  readonly threads: number;
  readonly signal?: AbortSignal;
  /** Whether the table may be released by the first trainer that copies it. */
  readonly singleUse?: boolean;
}
