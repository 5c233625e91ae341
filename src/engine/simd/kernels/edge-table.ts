// Finds a value's bin among up to 254 ascending edges, by a two-level search that compares 16 edges at
// a time. An edge table has three parts, each padded with Infinity:
//   coarse  f32 [16]   the last edge of each group of 16
//   fine    f32 [256]  the edges, rounded
//   exact   f64 [256]  the edges
export const EDGE_TABLE_BYTES: u32 = 64 + 1024 + 2048;
const FINE_AT = 64;
const EXACT_AT = 64 + 1024;

/** Counts how many of the 16 edges in a, b, c and d are below the value. */
/** @inline */
function countBelow(a: v128, b: v128, c: v128, d: v128, value: v128): u32 {
  const low = i16x8.narrow_i32x4_s(f32x4.lt(a, value), f32x4.lt(b, value));
  const high = i16x8.narrow_i32x4_s(f32x4.lt(c, value), f32x4.lt(d, value));
  return popcnt(i8x16.bitmask(i8x16.narrow_i16x8_s(low, high)));
}

/** Writes the bin of each of `count` values: 0 if missing, or 1 + the number of edges below it. */
export function binValues<T>(
  table: usize,
  values: usize,
  valueStep: u32,
  count: u32,
  bins: usize,
  binStep: u32,
): void {
  const a = v128.load(table);
  const b = v128.load(table, 16);
  const c = v128.load(table, 32);
  const d = v128.load(table, 48);
  const hasGroups = load<f32>(table) < Infinity;
  let from = values;
  for (let to = bins, end = bins + count * binStep; to < end; to += binStep, from += valueStep) {
    const value = load<T>(from);
    const rounded = f32x4.splat(<f32>value);
    let group: u32 = 0;
    if (hasGroups) group = countBelow(a, b, c, d, rounded) << 4;
    const at = table + (group << 2);
    let below =
      group +
      countBelow(
        v128.load(at, FINE_AT),
        v128.load(at, FINE_AT + 16),
        v128.load(at, FINE_AT + 32),
        v128.load(at, FINE_AT + 48),
        rounded,
      );
    // Rounding keeps order, so only edges that round to the same float32 can have been missed.
    while (load<f64>(table + (below << 3), EXACT_AT) < <f64>value) below++;
    store<u8>(to, below + u32(!isNaN(value)));
  }
}

/** With under 16 edges, comparing 16 values with each edge in turn is faster than `binValues`. */
export function hasFewEdges(table: usize): bool {
  return load<f64>(table, EXACT_AT + 8 * 15) === Infinity;
}

/** @inline */
function loadFour(from: usize, step: u32): v128 {
  const two = v128.load32_lane(from + step, v128.load32_zero(from), 1);
  return v128.load32_lane(from + 3 * step, v128.load32_lane(from + 2 * step, two, 2), 3);
}

/** Narrows four masks of 32-bit lanes to one of bytes. */
/** @inline */
function toBytes(a: v128, b: v128, c: v128, d: v128): v128 {
  return i8x16.narrow_i16x8_s(i16x8.narrow_i32x4_s(a, b), i16x8.narrow_i32x4_s(c, d));
}

/** Returns the bins of 16 float32 values, as `binValues` would write them. */
export function binSixteen(table: usize, values: usize, step: u32): v128 {
  const a = loadFour(values, step);
  const b = loadFour(values + 4 * step, step);
  const c = loadFour(values + 8 * step, step);
  const d = loadFour(values + 12 * step, step);
  // A true mask is −1, so this counts downwards.
  let bins = toBytes(f32x4.eq(a, a), f32x4.eq(b, b), f32x4.eq(c, c), f32x4.eq(d, d));
  for (let at = table; load<f64>(at, EXACT_AT) < Infinity; at += 8) {
    const exact = load<f64>(at, EXACT_AT);
    const bits = reinterpret<i32>(<f32>exact);
    // A float32 is above an edge exactly when it is above the edge rounded down.
    const edge = i32x4.splat(bits - i32(<f64>(<f32>exact) > exact) * ((bits >> 31) | 1));
    const above = toBytes(
      f32x4.gt(a, edge),
      f32x4.gt(b, edge),
      f32x4.gt(c, edge),
      f32x4.gt(d, edge),
    );
    bins = i8x16.add(bins, above);
  }
  return i8x16.neg(bins);
}
