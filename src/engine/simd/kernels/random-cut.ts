// The random cuts of extremely randomised trees (Geurts et al., 2006).

/** Returns the value `draw`/256 of the way from bin `low` to bin `high`. */
function drawnThreshold(binPositions: usize, low: u32, high: u32, draw: u32): f32 {
  const from = load<f32>(binPositions + (low << 2));
  return from + (<f32>draw / 256) * (load<f32>(binPositions + (high << 2)) - from);
}

/**
 * Returns the index in `order`, a u8 list of occupied bins, that a random draw cuts after.
 * `binPositions` is the feature's f32 [256], or 0 for categories, which count as evenly spaced.
 */
export function drawnPosition(order: usize, length: u32, binPositions: usize, draw: u32): u32 {
  if (length < 2) return 0;
  if (!binPositions) return (draw * (length - 1)) >> 8;
  const drawn = drawnThreshold(binPositions, load<u8>(order), load<u8>(order + length - 1), draw);
  let position: u32 = 0;
  while (
    position + 2 < length &&
    load<f32>(binPositions + ((<u32>load<u8>(order + position + 1)) << 2)) <= drawn
  )
    position++;
  return position;
}
