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
