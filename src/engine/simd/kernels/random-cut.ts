/** The value `draw`/256 of the way between the places of two bins. */
function drawnPlace(places: usize, low: u32, high: u32, draw: u32): f32 {
  const from = load<f32>(places + (low << 2));
  return from + (<f32>draw / 256) * (load<f32>(places + (high << 2)) - from);
}

/**
 * The position in `order`, a u8 list of occupied bins, that a random draw cuts after.
 * `places` is the feature's f32 [256], or 0 for categories, whose place is their position.
 */
export function drawnPosition(order: usize, length: u32, places: usize, draw: u32): u32 {
  if (length < 2) return 0;
  if (!places) return (draw * (length - 1)) >> 8;
  const drawn = drawnPlace(places, load<u8>(order), load<u8>(order + length - 1), draw);
  let position: u32 = 0;
  while (
    position + 2 < length &&
    load<f32>(places + ((<u32>load<u8>(order + position + 1)) << 2)) <= drawn
  )
    position++;
  return position;
}
