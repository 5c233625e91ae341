// Elementary functions on four float32 lanes, which WebAssembly lacks.

/** eˣ for x ≤ 80, with x clamped below at −80, as 2ⁿ·eʳ with |r| ≤ ½ ln 2, to float32 precision. */
/** @inline */
export function exp(power: v128): v128 {
  const x = f32x4.pmax(power, f32x4.splat(-80));
  // Adding 1.5·2²³ rounds to a whole number and leaves it in the low bits.
  const shifted = f32x4.add(f32x4.mul(x, f32x4.splat(Mathf.LOG2E)), f32x4.splat(12582912));
  const n = f32x4.sub(shifted, f32x4.splat(12582912));
  // r = x − n·ln 2, with ln 2 in two parts so that the first product is exact (Cody and Waite, 1980).
  let r = f32x4.sub(x, f32x4.mul(n, f32x4.splat(0.693359375)));
  r = f32x4.add(r, f32x4.mul(n, f32x4.splat(2.1219444e-4)));
  // eʳ ≈ Σ rᵏ/k! for k ≤ 6
  let series = f32x4.splat(1.0 / 720);
  series = f32x4.add(f32x4.mul(series, r), f32x4.splat(1.0 / 120));
  series = f32x4.add(f32x4.mul(series, r), f32x4.splat(1.0 / 24));
  series = f32x4.add(f32x4.mul(series, r), f32x4.splat(1.0 / 6));
  series = f32x4.add(f32x4.mul(series, r), f32x4.splat(0.5));
  series = f32x4.add(f32x4.mul(series, r), f32x4.splat(1));
  series = f32x4.add(f32x4.mul(series, r), f32x4.splat(1));
  return i32x4.add(series, i32x4.shl(shifted, 23));
}

/** ln x for normal x above 0, as n·ln 2 + ln m with √½ ≤ m < √2, to float32 precision. */
/** @inline */
export function log(x: v128): v128 {
  const n = i32x4.shr_s(i32x4.sub(x, f32x4.splat(Mathf.SQRT1_2)), 23);
  const m = i32x4.sub(x, i32x4.shl(n, 23));
  // ln m = 2 artanh s ≈ 2·(s + s³/3 + s⁵/5 + s⁷/7), where s = (m − 1)/(m + 1)
  const s = f32x4.div(f32x4.sub(m, f32x4.splat(1)), f32x4.add(m, f32x4.splat(1)));
  const square = f32x4.mul(s, s);
  let series = f32x4.add(f32x4.mul(square, f32x4.splat(2.0 / 7)), f32x4.splat(2.0 / 5));
  series = f32x4.add(f32x4.mul(series, square), f32x4.splat(2.0 / 3));
  series = f32x4.add(f32x4.mul(series, square), f32x4.splat(2));
  return f32x4.add(
    f32x4.mul(series, s),
    f32x4.mul(f32x4.convert_i32x4_s(n), f32x4.splat(Mathf.LN2)),
  );
}
