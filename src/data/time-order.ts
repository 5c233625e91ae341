// Splits that validate on later rows. Rows of one time stay together, and so do the rows of a group.
import { invalidData } from '../core/errors.js';
import { indices } from '../core/math.js';

/**
 * Returns each row's place in time, from 0 up to 1: the share of the rows that come before its unit. A unit is the
 * rows of one time or, with `groups`, a whole group at its mean time.
 */
export function placesInTime(times: Float64Array, groups?: Int32Array): Float64Array {
  let keys = times;
  if (groups) {
    const size = groups.reduce((most, group) => Math.max(most, group + 1), 0);
    const [sums, counts] = [new Float64Array(size), new Float64Array(size)];
    for (const [row, group] of groups.entries()) {
      sums[group] += times[row];
      counts[group]++;
    }
    keys = Float64Array.from(groups, (group) => sums[group] / counts[group]);
  }
  const compare = (a: number, b: number): number =>
    keys[a] - keys[b] || (groups ? groups[a] - groups[b] : 0);
  const order = indices(keys.length).sort(compare);
  const places = new Float64Array(keys.length);
  for (let at = 1; at < order.length; at++)
    places[order[at]] =
      compare(order[at - 1], order[at]) === 0 ? places[order[at - 1]] : at / order.length;
  return places;
}

/**
 * Returns up to `count` folds that each train on all the rows before their test part. The test parts divide the
 * latest `share` of the rows.
 */
export function forwardFolds(
  places: Float64Array,
  count: number,
  share: number,
): { train: Int32Array; test: Int32Array }[] {
  const starts = [...new Set(places)].filter((place) => place > 0);
  if (starts.length === 0)
    throw invalidData('Every row has the same time or group, so none can be held out as later.');
  const nearest = (wanted: number): number =>
    starts.reduce((a, b) => (Math.abs(b - wanted) < Math.abs(a - wanted) ? b : a));
  const cuts = [
    ...new Set(
      Array.from({ length: count }, (_, fold) => nearest(1 - share + (share * fold) / count)),
    ),
  ];
  const rows = indices(places.length);
  return cuts.map((cut, fold) => ({
    train: rows.filter((row) => places[row] < cut),
    test: rows.filter((row) => places[row] >= cut && places[row] < (cuts[fold + 1] ?? 1)),
  }));
}
