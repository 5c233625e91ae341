// Sorts weighted values by a least-significant-digit radix sort with 11-bit digits.
// Scratch: WeightedValue [rows] twice, then u32 [3, 2048] counts.
import { element } from './training';

@unmanaged
export class WeightedValue {
  value: f64;
  weight: f64;
}

const DIGIT_BITS: u32 = 11;
const DIGITS: u32 = 1 << DIGIT_BITS;
const SIGN: u64 = (<u64>1) << 63;
/** Up to this many items, clearing a radix sort's counts costs more than it saves. */
const MAX_INSERTION_SORT: u32 = 96;

/** Returns an unsigned key that sorts as the value does. `roundedKey` does the same in float32. */
/** @inline */
function exactKey(value: f64): u64 {
  const magnitude = reinterpret<u64>(abs(value));
  return value < 0 ? SIGN - magnitude : SIGN + magnitude;
}

/** @inline */
function roundedKey(value: f64): u32 {
  // Adding 0 turns −0 into 0.
  const bits = reinterpret<i32>(<f32>value + 0);
  return bits ^ ((bits >> 31) | i32.MIN_VALUE);
}

/** @inline */
function counter(counts: usize, digit: u32): usize {
  return counts + ((digit & (DIGITS - 1)) << 2);
}

/** Returns the count before the increment. */
/** @inline */
function increment(at: usize): u32 {
  const count = load<u32>(at);
  store<u32>(at, count + 1);
  return count;
}

function countsToStarts(counts: usize): void {
  for (let digit: u32 = 0, start: u32 = 0; digit < DIGITS; digit++) {
    const count = load<u32>(counts + (digit << 2));
    store<u32>(counts + (digit << 2), start);
    start += count;
  }
}

function insertionSort(items: usize, length: u32): void {
  for (let next = items + 16; next < items + (length << 4); next += 16) {
    const item = v128.load(next);
    let at = next;
    for (; at > items && load<f64>(at - 16) > f64x2.extract_lane(item, 0); at -= 16)
      v128.store(at, v128.load(at - 16));
    v128.store(at, item);
  }
}

/** Radix-sorts in float64, skipping the high and low bits that all the values share. */
function sortExactly(items: usize, spare: usize, length: u32, counts: usize): void {
  const bytes = length << 4;
  let varying: u64 = 0;
  for (let at = items; at < items + bytes; at += 16)
    varying |= exactKey(load<f64>(at)) ^ exactKey(load<f64>(items));
  for (let shift = ctz(varying); shift < 64 && varying >> shift !== 0; shift += DIGIT_BITS) {
    memory.fill(counts, 0, DIGITS << 2);
    for (let at = items; at < items + bytes; at += 16)
      increment(counter(counts, <u32>(exactKey(load<f64>(at)) >> shift)));
    countsToStarts(counts);
    for (let at = items; at < items + bytes; at += 16) {
      const place = increment(counter(counts, <u32>(exactKey(load<f64>(at)) >> shift)));
      v128.store(spare + (place << 4), v128.load(at));
    }
    memory.copy(items, spare, bytes);
  }
}

/** One pass of the radix sort, over pairs of a u32 key and a u32 row. */
function scatter(from: usize, to: usize, length: u32, counts: usize, shift: u32): void {
  countsToStarts(counts);
  for (let at = from, end = from + (length << 3); at < end; at += 8) {
    const pair = load<u64>(at);
    store<u64>(to + (increment(counter(counts, <u32>pair >> shift)) << 3), pair);
  }
}

/**
 * Leaves the values that are not missing at the start of `scratch`, ascending, and returns their
 * number. They are sorted as float32, in three passes, and then exactly where that ties.
 */
export function sortValues(values: usize, weights: usize, rows: u32, scratch: usize): u32 {
  const spare = scratch + (rows << 4);
  const counts = scratch + (rows << 5);
  const countBytes = DIGITS << 2;
  memory.fill(counts, 0, 3 * countBytes);
  let length: u32 = 0;
  for (let row: u32 = 0; row < rows; row++) {
    const value = load<f64>(values + (row << 3));
    if (isNaN(value)) continue;
    const key = roundedKey(value);
    store<u64>(scratch + (length++ << 3), ((<u64>row) << 32) | key);
    increment(counter(counts, key));
    increment(counter(counts + countBytes, key >> DIGIT_BITS));
    increment(counter(counts + 2 * countBytes, key >> (2 * DIGIT_BITS)));
  }
  scatter(scratch, spare, length, counts, 0);
  scatter(spare, scratch, length, counts + countBytes, DIGIT_BITS);
  scatter(scratch, spare, length, counts + 2 * countBytes, 2 * DIGIT_BITS);
  for (let i: u32 = 0; i < length; i++) {
    const row = load<u32>(spare + (i << 3), 4);
    const item = element<WeightedValue>(scratch, i);
    item.value = load<f64>(values + (row << 3)) + 0;
    item.weight = <f64>load<f32>(weights + (row << 2));
  }

  // Any values still out of order are equal in float32, so sort each such run exactly.
  for (let i: u32 = 1; i < length; i++) {
    const value = element<WeightedValue>(scratch, i).value;
    if (element<WeightedValue>(scratch, i - 1).value <= value) continue;
    let first = i - 1;
    while (first > 0 && <f32>element<WeightedValue>(scratch, first - 1).value === <f32>value)
      first--;
    while (i < length && <f32>element<WeightedValue>(scratch, i).value === <f32>value) i++;
    if (i - first <= MAX_INSERTION_SORT) insertionSort(scratch + (first << 4), i - first);
    else sortExactly(scratch + (first << 4), spare, i - first, counts);
  }
  return length;
}
