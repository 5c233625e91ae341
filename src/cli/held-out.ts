// Chooses the held-out rows where that takes a pass over the table: by time, or across ranks.
import { gather, joinArrays, shareOf } from '../core/gather.js';
import { toScalar } from '../data/cells.js';
import { forwardFolds, placesInTime } from '../data/time-order.js';
import type { Label } from '../data/types.js';
import { type Labelled, readExamples } from './examples.js';
import { type RowFilter, type SplitPlan, startSplit } from './split.js';

/** Gives this rank's rows to `visit`, in the order in which a filter will get them. */
async function visitRows(data: Labelled, visit: RowFilter): Promise<void> {
  for await (const _ of readExamples({ ...data, features: new Map() }, visit));
}

/** Holds out the latest `fraction` of the rows. */
async function planLatest(data: Labelled, fraction: number): Promise<() => RowFilter> {
  const { cluster } = data;
  const [times, groups] = [new Float64Array(data.table.rows), new Int32Array(data.table.rows)];
  const codes = new Map<unknown, number>();
  const codeOf = (id: unknown): number => codes.get(id) ?? codes.set(id, codes.size).size - 1;
  let rows = 0;
  for await (const { time = [], group } of readExamples(
    { ...data, features: new Map() },
    () => true,
  )) {
    times.set(time, rows);
    for (const [at, id] of Array.from(group ?? [], toScalar).entries())
      groups[rows + at] = codeOf(id);
    rows += time.length;
  }
  // The ranks number the groups alike.
  const ids = [...codes.keys()];
  codes.clear();
  for (const id of gather(cluster, ids).flat()) codeOf(id);
  const own =
    data.group === undefined
      ? undefined
      : groups.subarray(0, rows).map((code) => codeOf(ids[code]));
  const places = placesInTime(
    joinArrays(cluster, times.subarray(0, rows)),
    own && joinArrays(cluster, own),
  );
  const { start = 0, rows: allRows = rows } = cluster ? shareOf(cluster, rows) : {};
  const isLatest = new Uint8Array(allRows);
  for (const row of forwardFolds(places, 1, fraction)[0].test) isLatest[row] = 1;
  return () => {
    let row = start;
    return () => isLatest[row++] === 1;
  };
}

/** Returns a maker of filters that are true for the held-out rows, which are the same on any number of ranks. */
export async function planHeldOut(data: Labelled, plan: SplitPlan): Promise<() => RowFilter> {
  const { cluster } = data;
  if (data.time !== undefined && plan.fraction > 0) return planLatest(data, plan.fraction);
  if (!cluster || plan.fraction === 0) return () => startSplit(plan);
  // A filter's state depends only on how many rows of each class, or which groups, it has had.
  const counts = new Map<Label, number>();
  await visitRows(data, (target, group) => {
    const key = group ?? (plan.stratify ? target : 0);
    counts.set(key, group === undefined ? (counts.get(key) ?? 0) + 1 : 1);
    return false;
  });
  const earlier = cluster.gather(counts).slice(0, cluster.rank);
  return () => {
    const isHeldOut = startSplit(plan);
    for (const [key, count] of earlier.flatMap((each) => [...each]))
      for (let row = 0; row < count; row++)
        isHeldOut(key, data.group === undefined ? undefined : key);
    return isHeldOut;
  };
}
