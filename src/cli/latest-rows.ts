import { toScalar } from '../data/cells.js';
import { forwardFolds, placesInTime } from '../data/time-order.js';
import { type Labelled, readExamples } from './examples.js';
import type { RowFilter } from './split.js';

/** Reads every row's time, and returns a maker of filters that are true for the latest `fraction` of the rows. */
export async function planLatest(data: Labelled, fraction: number): Promise<() => RowFilter> {
  const [times, groups] = [new Float64Array(data.table.rows), new Int32Array(data.table.rows)];
  const codes = new Map<unknown, number>();
  let rows = 0;
  for await (const { time = [], group } of readExamples(
    { ...data, features: new Map() },
    () => true,
  )) {
    times.set(time, rows);
    for (const [at, id] of Array.from(group ?? [], toScalar).entries())
      groups[rows + at] = codes.get(id) ?? codes.set(id, codes.size).size - 1;
    rows += time.length;
  }
  const places = placesInTime(
    times.subarray(0, rows),
    codes.size > 0 ? groups.subarray(0, rows) : undefined,
  );
  const isLatest = new Uint8Array(rows);
  for (const row of forwardFolds(places, 1, fraction)[0].test) isLatest[row] = 1;
  return () => {
    let row = 0;
    return () => isLatest[row++] === 1;
  };
}
