// What the library needs of a group of processes. `src/mpi` provides it.
import { isRecord, rule } from './options.js';

/** One of the processes that train a model together, from `joinCluster`. */
export interface Cluster {
  /** This process's number, from 0. */
  readonly rank: number;
  /** The number of processes. */
  readonly size: number;
  /** Leaves the cluster, once every rank has called this. A process cannot join again. */
  close(): void;
  /** @internal This rank's share of its machine's cores. */
  readonly cores: number;
  /** @internal Returns a copy of every rank's value, in the order of the ranks. */
  gather<Value>(value: Value): Value[];
  /** @internal Replaces each value by its sum, or its maximum, over the ranks. */
  reduce(values: Float64Array, how: 'sum' | 'max'): void;
  /** @internal Runs `work` on every rank. If it fails on one, it fails on all. */
  together<Result>(work: () => Promise<Result>): Promise<Result>;
}

/** This rank holds the rows from `start` to `end` − 1, of `rows` rows in all. */
export interface Share {
  readonly cluster: Cluster;
  readonly start: number;
  readonly end: number;
  readonly rows: number;
}

export const clusterRule = rule(
  'the result of joinCluster',
  (value) => isRecord(value) && typeof value.together === 'function',
);
