// Features that are computed from the given columns, each from one row's own cells.
import { parseNumber, toScalar } from './cells.js';
import type { SourceColumn } from './source.js';
import type { Feature, Label } from './types.js';

/** How a feature is computed, and from which earlier features. */
export interface Derivation {
  readonly kind: string;
  readonly from: readonly number[];
}

/** A column of a coded matrix: a given feature, or one of the derived features that follow those. */
export interface CodedFeature extends Feature {
  readonly derived?: Derivation;
  /** In a date feature that was text in training, any other text is missing and not an error. */
  readonly inText?: true;
}

const DAY = 86_400_000;
/**
 * A number that starts a text, as in 74 bhp, -$1,200.50, 8,5 kg, <5, 2e-3 m or 19M. Digits may be grouped
 * as in 12,34,567. Points group them only where they cannot be decimal, as in 1.234,5 or 1.200.000.
 */
const LEADING_NUMBER =
  /^[\s<>~]*([+−-]?(?:\p{Sc}\s*[+−-]?)?)([1-9]\d*(?:(?:,\d\d)*(?:,\d{3})+|(?:\.\d{3})+(?:\.\d{3}|(?=,\d)))(?!\d)|\d*)(?:[.,](\d+))?(?:[eE]([+-]?\d\d?)\b|([kKM])(?![a-zA-Z]))?/u;

/** Returns epoch milliseconds, or NaN. */
export function timeOf(cell: unknown): number {
  const value = toScalar(cell);
  return typeof value === 'string' ? parseNumber(value) : Number(value);
}

export function numberIn(cell: unknown): number {
  const value = toScalar(cell);
  if (typeof value !== 'string') return typeof value === 'number' ? value : NaN;
  const [, sign, whole, fraction = '', exponent = 0, scale] = LEADING_NUMBER.exec(value) ?? [];
  // A text without digits gives ".e0", which is NaN.
  const size = Number(
    `${whole.replace(/\D/g, '')}.${fraction}e${scale ? (scale === 'M' ? 6 : 3) : exponent}`,
  );
  return /[−-]/.test(sign) ? -size : size;
}

/** Returns a text's first `count` words in lower case, or NaN. */
export function firstWords(cell: unknown, count: number): string | number {
  const words = typeof cell === 'string' ? cell.match(/[^\s,;/|_-]+/g) : null;
  return words?.slice(0, count).join(' ').toLowerCase() ?? NaN;
}

const ofDate = (part: (date: Date) => number) => (cell: unknown) => part(new Date(timeOf(cell)));

/** Calendar parts are in UTC, so that they are the same on every machine. */
export const DERIVATIONS: Readonly<Record<string, (cell: unknown, other: unknown) => Label>> = {
  year: ofDate((date) => date.getUTCFullYear()),
  month: ofDate((date) => date.getUTCMonth() + 1),
  day: ofDate((date) => date.getUTCDate()),
  weekday: ofDate((date) => date.getUTCDay()),
  dayOfYear: ofDate((date) => (+date - date.setUTCMonth(0, 1)) / DAY + 1),
  hour: ofDate((date) => date.getUTCHours() + date.getUTCMinutes() / 60),
  days: (cell, other) => (timeOf(cell) - timeOf(other)) / DAY,
  number: numberIn,
  firstWord: (cell) => firstWords(cell, 1),
  twoWords: (cell) => firstWords(cell, 2),
  length: (cell) => (typeof cell === 'string' ? cell.length : NaN),
};

export function derivedColumn(
  { kind, from }: Derivation,
  given: readonly SourceColumn[],
): SourceColumn {
  const [compute, first, second] = [DERIVATIONS[kind], given[from[0]], given[from[1]]];
  return { read: (row) => compute(first.read(row), second?.read(row)) };
}

/** The given features that a feature is, or is computed from. */
export function sourcesOf(features: readonly CodedFeature[], index: number): readonly number[] {
  return features[index].derived?.from.flatMap((from) => sourcesOf(features, from)) ?? [index];
}

/** Returns the feature as a model sees it that is handed its values, and not the columns behind them. */
export function asGiven(feature: CodedFeature): CodedFeature {
  const { derived, ...rest } = feature;
  return derived ? rest : feature;
}
