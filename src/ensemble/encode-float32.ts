// Converts coded rows to the float32 matrix that callers pass as a tensor or a `Matrix`, so that every
// value stays on its side of every threshold.
import { invalidData, show } from '../core/errors.js';
import { float32Codes } from '../data/category-codes.js';
import { hasNumericCategories, NEAR_ZERO } from '../data/encoder.js';
import type { Feature, Matrix } from '../data/types.js';
import { floorToFloat32, rank } from '../engine/float32.js';
import type { Fitted } from './fitted.js';
import type { Predictor } from './predictor.js';

const cache = new WeakMap<Predictor, Float64Array[]>();

/** [features] the ascending thresholds of all the model's trees, those of its members too. */
function thresholdsOf({ predictor: root, encoder }: Fitted): Float64Array[] {
  const seen = encoder.features.map(
    ({ zeroIsMissing }) => new Set(zeroIsMissing ? [NEAR_ZERO, -NEAR_ZERO * (1 + 2 ** -52)] : []),
  );
  const visit = ({ trees, parts = [] }: Predictor, sets: (Set<number> | undefined)[]): void => {
    for (const { feature, threshold } of trees)
      for (let node = 0; node < feature.length; node++) sets[feature[node]]?.add(threshold[node]);
    for (const { predictor, columns } of parts)
      visit(predictor, columns?.map((column) => sets[column]) ?? sets);
  };
  visit(root, seen);
  return seen.map((thresholds) => Float64Array.from(thresholds).sort());
}

/** Returns a function from a coded value to its float32, or to undefined if none will do. */
function rounderOf(
  feature: Feature,
  thresholds: Float64Array,
): (value: number) => number | undefined {
  const { categories = [] } = feature;
  if (hasNumericCategories(feature)) {
    const codes = float32Codes(categories);
    return (code) => {
      const category = Math.fround(categories[code] as number);
      return Number.isNaN(code) || codes.get(category) === code ? category : undefined;
    };
  }
  return (value) => {
    const nearest = Math.fround(value);
    if (nearest === value || Number.isNaN(value)) return value;
    const side = rank(thresholds, value);
    if (rank(thresholds, nearest) === side) return nearest;
    const other = nearest > value ? floorToFloat32(value) : -floorToFloat32(-value);
    return rank(thresholds, other) === side ? other : undefined;
  };
}

export function encodeFloat32(
  fitted: Fitted,
  { data: coded, shape: [rows, width] }: Matrix,
): { data: Float32Array; shape: [number, number] } {
  const thresholds = cache.get(fitted.predictor) ?? thresholdsOf(fitted);
  cache.set(fitted.predictor, thresholds);
  const data = new Float32Array(coded.length);
  for (const [column, feature] of fitted.encoder.features.entries()) {
    const round = rounderOf(feature, thresholds[column]);
    for (let row = 0, at = column; row < rows; row++, at += width) {
      const value = round(coded[at]);
      if (value === undefined) {
        throw invalidData(
          `Row ${row} of column ${show(feature.name)} needs more digits than float32 has. Predict ` +
            'from the rows themselves, or train on smaller numbers.',
        );
      }
      data[at] = value;
    }
  }
  return { data, shape: [rows, width] };
}
