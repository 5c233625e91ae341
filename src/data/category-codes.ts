import { parseNumber } from './cells.js';
import type { Feature, Label } from './types.js';

/** Whole numbers below this are looked up in an array, which is several times faster than a `Map`. */
export const SMALL_CODES = 4096;

export function isCodeBelow(cell: unknown, limit: number): cell is number {
  return typeof cell === 'number' && cell >>> 0 === cell && cell < limit;
}

/**
 * Maps each numeric category, rounded to float32 as in a tensor, to its code. If several categories
 * round to the same value, the one that equals that value wins.
 */
export function float32Codes(categories: readonly Label[]): Map<number, number> {
  const codes = new Map<number, number>();
  for (const [code, category] of categories.entries()) {
    if (typeof category !== 'number') continue;
    const rounded = Math.fround(category);
    if (rounded === category || !codes.has(rounded)) codes.set(rounded, code);
  }
  return codes;
}

/** Finds a value's index among a feature's categories. */
export class CategoryCodes {
  /** The code of each category that is a small whole number, at that index, and −1 in between. */
  readonly small: Int32Array;
  private readonly codes = new Map<Label, number>();
  private readonly types = new Set<string>();
  private readonly rounded: Map<number, number>;

  constructor({ categories = [], lastIsOther }: Pick<Feature, 'categories' | 'lastIsOther'>) {
    for (const [code, category] of categories.entries()) {
      this.codes.set(category, code);
      this.types.add(typeof category);
    }
    if (!this.types.has('boolean')) {
      // The file readers parse "true" and "false" as booleans, but an imported model may have kept
      // those categories as text.
      for (const [code, category] of categories.entries()) {
        const word = typeof category === 'string' ? category.toLowerCase() : '';
        if (word === 'true' || word === 'false') this.codes.set(word === 'true', code);
        // CatBoost saves booleans as digits.
        else if (lastIsOther && (word === '1' || word === '0')) this.codes.set(word === '1', code);
      }
    }
    this.rounded = float32Codes(categories);
    const small = categories.filter((category) => isCodeBelow(category, SMALL_CODES));
    this.small = new Int32Array(Math.max(-1, ...small) + 1).map(
      (_, value) => this.codes.get(value) ?? -1,
    );
  }

  /** Returns NaN for a missing value or an unseen category. */
  codeOf(value: Label, isFloat32: boolean): number {
    if (isFloat32 && this.types.has('number')) return this.rounded.get(Number(value)) ?? NaN;
    if (this.types.has(typeof value) || Number.isNaN(value)) return this.codes.get(value) ?? NaN;
    // No category has this type, so the value has been to or from text, as in a form or a CSV file.
    if (typeof value !== 'string')
      return this.codes.get(String(value)) ?? this.codes.get(value) ?? NaN;
    const isBoolean = value === 'true' || value === 'false';
    return this.codes.get(isBoolean ? value === 'true' : parseNumber(value)) ?? NaN;
  }
}
