// The kernels' form of the draws in src/tree/node-features.ts. The two must agree to the bit.

/** Returns the path hash of a node's left (0) or right (1) child. */
export function childPath(path: u32, side: u32): u32 {
  const mixed = (path ^ (path >> 15)) * 0x2c1b3c6d + side + 1;
  return (mixed ^ (mixed >> 13)) * 0x297a2d39;
}

/** Returns ⌊u · end⌋, where u is the number at `index` in `hashStream(seed)`. */
export function drawBelow(seed: u32, index: u32, end: u32): u32 {
  const counter = seed + (index + 1) * 0x9e3779b9;
  let bits = (counter ^ (counter >> 16)) * 0x21f0aaad;
  bits = (bits ^ (bits >> 15)) * 0x735a2d97;
  return <u32>((<u64>(bits ^ (bits >> 15)) * <u64>end) >> 32);
}

/** Step `index` of a Fisher-Yates shuffle of u32 [size]. Repeating the step undoes it. */
export function shuffleStep(items: usize, size: u32, seed: u32, index: u32): void {
  const first = items + (index << 2);
  const second = first + (drawBelow(seed, index, size - index) << 2);
  const item = load<u32>(second);
  store<u32>(second, load<u32>(first));
  store<u32>(first, item);
}
