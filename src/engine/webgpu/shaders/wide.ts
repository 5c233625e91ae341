// 64-bit integers, which WGSL lacks. One is a vec2u of (low, high) words in two's complement.

export const WIDE = /* wgsl */ `
fn addWide(a: vec2u, b: vec2u) -> vec2u {
  let low = a.x + b.x;
  return vec2u(low, a.y + b.y + u32(low < a.x));
}

fn subtractWide(a: vec2u, b: vec2u) -> vec2u {
  return vec2u(a.x - b.x, a.y - b.y - u32(a.x < b.x));
}

fn isNegative(a: vec2u) -> bool {
  return a.y >= 0x80000000u;
}

// Converts the magnitude and then applies the sign, since a small negative number's two words would cancel in float32.
fn wideToFloat(a: vec2u) -> f32 {
  let magnitude = select(a, subtractWide(vec2u(), a), isNegative(a));
  return (f32(magnitude.y) * 4294967296.0 + f32(magnitude.x)) * select(1.0, -1.0, isNegative(a));
}
`;

/** Declares the function `name`, which adds to a 64-bit sum in `array` whose high word is `gap` after its low one. */
export function atomicAddWide(name: string, array: string, gap = 1): string {
  return /* wgsl */ `
fn ${name}(at: u32, value: vec2u) {
  let before = atomicAdd(&${array}[at], value.x);
  let high = value.y + u32(before + value.x < before);
  if (high != 0u) {
    atomicAdd(&${array}[at + ${gap}u], high);
  }
}
`;
}

export function readWide(words: Uint32Array, at: number): number {
  return (words[at + 1] | 0) * 2 ** 32 + words[at];
}
