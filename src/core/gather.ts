// Steps that all ranks take together. With no cluster, a process is the only rank.
import type { Cluster, Share } from './cluster.js';
import { EnsembleError } from './errors.js';
import { sum } from './math.js';

export const gather = <Value>(cluster: Cluster | undefined, value: Value): Value[] =>
  cluster ? cluster.gather(value) : [value];

export const together = <Result>(
  cluster: Cluster | undefined,
  work: () => Promise<Result>,
): Promise<Result> => (cluster ? cluster.together(work) : work());

/** Joins the ranks' arrays, in the order of the ranks. */
export function joinArrays<Cells extends Uint8Array | Int32Array | Float32Array | Float64Array>(
  cluster: Cluster | undefined,
  own: Cells,
): Cells {
  if (!cluster) return own;
  const parts = cluster.gather(own);
  const Type = own.constructor as new (length: number) => Cells;
  const all = new Type(sum(parts.map(({ length }) => length)));
  parts.reduce((at, part) => {
    all.set(part, at);
    return at + part.length;
  }, 0);
  return all;
}

/** Places this rank's `rows` after those of the ranks before it. */
export function shareOf(cluster: Cluster, rows: number): Share {
  const counts = cluster.gather(rows);
  const start = sum(counts.slice(0, cluster.rank));
  return { cluster, start, end: start + rows, rows: sum(counts) };
}

/** Throws on every rank unless all have the same `settings`. Functions count as equal. */
export function checkAlike(cluster: Cluster, settings: object): void {
  const write = (_: string, value: unknown): unknown => (value instanceof Map ? [...value] : value);
  const texts = Object.entries(settings).map(
    ([name, value]) => [name, JSON.stringify(value, write)] as const,
  );
  const all = cluster.gather(new Map(texts));
  for (const [rank, own] of all.entries()) {
    for (const name of [...all[0].keys(), ...own.keys()]) {
      if (own.get(name) === all[0].get(name)) continue;
      const [first, other] = [all[0], own].map((each) => each.get(name)?.slice(0, 200) ?? 'unset');
      throw new EnsembleError(
        'INVALID_OPTION',
        `The ranks must agree on ${name}, but it is ${first} on rank 0 and ${other} on rank ${rank}.`,
      );
    }
  }
}
