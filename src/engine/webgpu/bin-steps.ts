// Turns bin edges into the `Step` tables that the kernel `assignBins` searches.
import { BINS, type FeatureBins } from '../../data/bins.js';
import type { Feature, Label } from '../../data/types.js';
import { floorToFloat32 } from '../float32.js';
import { Step } from './shaders/pieces.js';

/** A value, the bin of the values between the previous step's and it, and its own bin. */
type BinStep = readonly [value: number, below: number, equal: number];

const scratch = new DataView(new ArrayBuffer(8));

/** The kernel's key of a value. For float32 input, the value is rounded down. */
function keyOf(value: number, isFloat64: boolean): [high: number, low: number] {
  // Adding 0 gives both zeros the same bits.
  if (isFloat64) scratch.setFloat64(0, value + 0);
  else scratch.setFloat32(0, floorToFloat32(value) + 0);
  const [high, low] = [scratch.getInt32(0), isFloat64 ? scratch.getInt32(4) : 0];
  return high < 0 ? [~high, ~low] : [high | 0x80000000, low];
}

function edgeSteps({ edges }: FeatureBins): BinStep[] {
  return Array.from(edges, (edge, index) => [edge, index + 1, index + 1]);
}

/** The category with code c has bin c + 1, unless it is one of those that share the last bin. */
function categorySteps({ edges }: FeatureBins, categories: readonly Label[]): BinStep[] {
  return categories
    .slice(0, edges.length)
    .map((category, code): BinStep => [Number(category), edges.length + 1, code + 1])
    .sort(([a], [b]) => a - b);
}

/** Returns [features, BINS] of `Step`. `uncoded` is the schema, if the values hold categories and not codes. */
export function packSteps(
  features: readonly FeatureBins[],
  isFloat64: boolean,
  uncoded?: readonly Feature[],
): Uint32Array {
  // The spare steps keep the largest key, so they take every value above the last edge.
  const words = new Uint32Array(features.length * BINS * Step.words).fill(0xffffffff);
  for (const [index, feature] of features.entries()) {
    const categories = uncoded?.[index].categories;
    const steps = categories ? categorySteps(feature, categories) : edgeSteps(feature);
    const at = (step: number): number => (index * BINS + step) * Step.words;
    for (const [step, [value, below, equal]] of steps.entries())
      words.set([...keyOf(value, isFloat64), below | (equal << 8)], at(step));
    words[at(steps.length) + Step.at.bins] = feature.edges.length + 1;
  }
  return words;
}
