export function roundUp(value: number, multiple: number): number {
  return Math.ceil(value / multiple) * multiple;
}

export function clamp(value: number, min: number, max: number): number {
  return Math.min(Math.max(value, min), max);
}

export function sum(values: ArrayLike<number>): number {
  let total = 0;
  for (let i = 0; i < values.length; i++) total += values[i];
  return total;
}

/** The maximum. `Math.max(...values)` would overflow the stack on a long array. */
export function largest(values: ArrayLike<number>): number {
  let best = -Infinity;
  for (let i = 0; i < values.length; i++) if (values[i] > best) best = values[i];
  return best;
}

/** The offset from `start` of the first maximum of `values[start … start + length)`. */
export function argMax(values: ArrayLike<number>, start: number, length: number): number {
  let best = 0;
  for (let i = 1; i < length; i++) if (values[start + i] > values[start + best]) best = i;
  return best;
}

/** Cuts [0, length) into [start, end) pieces of at most `size`. */
export function spans(length: number, size: number): [start: number, end: number][] {
  const pieces: [number, number][] = [];
  for (let start = 0; start < length; start += size) {
    pieces.push([start, Math.min(start + size, length)]);
  }
  return pieces;
}

/** Returns 0, 1, …, length − 1. */
export function indices(length: number): Int32Array {
  const values = new Int32Array(length);
  for (let i = 0; i < length; i++) values[i] = i;
  return values;
}
