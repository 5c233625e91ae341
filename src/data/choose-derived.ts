// Decides what `derive: 'auto'` computes from a table's columns. It never looks at the target.
import { MAX_FEATURES } from '../core/limits.js';
import { indices } from '../core/math.js';
import { type CodedFeature, firstWords, numberIn, timeOf } from './derived.js';
import type { Feature, Label } from './types.js';

const DAY = 86_400_000;
/** The share of a column's distinct texts that must be dates, or start with a number. */
const MIN_SHARE = { dates: 0.9, numbers: 0.7 };
/** Differences are taken between the first few date columns, since they grow with the square. */
const MAX_DATES_PAIRED = 6;
/** Names such as "Ford Focus 1.6" get their first word if there are so many, and it groups them so well. */
const FIRST_WORD = { minTexts: 30, minTextsPerWord: 3 };

const MIN_FREE_TEXTS = 200;

const textsOf = ({ categories = [] }: Feature): string[] =>
  categories.filter((label) => typeof label === 'string');

const isDateText = (text: string): boolean =>
  /^\s*\d{4}-\d\d-\d\d/.test(text) && !Number.isNaN(timeOf(text));

function holdsDates(feature: Feature): boolean {
  const dates = textsOf(feature).filter(isDateText).length;
  // One or two placeholders, such as an empty text, do not count against a few dates.
  const others = (feature.categories?.length ?? 0) - dates;
  return dates > others && (others <= 2 || dates >= MIN_SHARE.dates * (dates + others));
}

export function holdsNumbers(labels: readonly Label[]): boolean {
  const numbers = labels.map(numberIn).filter(Number.isFinite);
  return (
    labels.some((label) => typeof label === 'string') &&
    numbers.length >= MIN_SHARE.numbers * labels.length &&
    new Set(numbers).size > 2
  );
}

/** Codes and names have one word, or few distinct values. */
function isFreeText(feature: Feature): boolean {
  const texts = textsOf(feature);
  return (
    texts.length >= MIN_FREE_TEXTS &&
    2 * texts.filter((text) => text.includes(' ')).length > texts.length
  );
}

function firstWordsOf(feature: Feature, count: number): string[] | undefined {
  const texts = textsOf(feature);
  if (texts.length < FIRST_WORD.minTexts) return undefined;
  const counts = new Map<string, number>();
  for (const word of texts.map((text) => firstWords(text, count)))
    if (typeof word === 'string') counts.set(word, (counts.get(word) ?? 0) + 1);
  if (counts.size < 2 || counts.size * FIRST_WORD.minTextsPerWord > texts.length) return undefined;
  return [...counts].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1)).map(([word]) => word);
}

/**
 * Returns the given features, with ISO text as dates, and then the derived ones. `someTimes` gives a
 * sample of a date column's values.
 */
export function withDerived(
  inferred: readonly Feature[],
  someTimes: (column: number) => ArrayLike<number>,
): CodedFeature[] {
  const features = inferred.map(
    (feature): CodedFeature =>
      holdsDates(feature) ? { name: feature.name, type: 'date', inText: true } : feature,
  );
  const taken = new Set(features.map(({ name }) => name));
  const add = (kind: string, from: number[], categories?: Label[]): void => {
    let name = `${kind}(${from.map((column) => features[column].name).join(', ')})`;
    while (taken.has(name)) name += "'";
    if (features.length === MAX_FEATURES) return;
    const type = categories
      ? { type: 'category' as const, categories }
      : { type: 'number' as const };
    features.push({ name, ...type, derived: { kind, from } });
  };
  const dates: number[] = [];
  for (const [column, feature] of inferred.entries()) {
    if (features[column].type !== 'date') {
      const hasNumbers = holdsNumbers(feature.categories ?? []);
      if (hasNumbers) add('number', [column]);
      else {
        const [one, two] = [1, 2].map((count) => firstWordsOf(feature, count));
        if (one) add('firstWord', [column], one);
        if (two && two.length > (one?.length ?? 0)) add('twoWords', [column], two);
        if (isFreeText(feature)) add('length', [column]);
      }
      continue;
    }
    add('year', [column]);
    add(
      'month',
      [column],
      Array.from(indices(12), (month) => month + 1),
    );
    add('day', [column]);
    add('weekday', [column], [...indices(7)]);
    add('dayOfYear', [column]);
    const times = feature.categories?.map(timeOf) ?? Array.from(someTimes(column));
    if (times.some((time) => time % DAY)) add('hour', [column]);
    if (dates.length === MAX_DATES_PAIRED) continue;
    for (const earlier of dates) add('days', [column, earlier]);
    dates.push(column);
  }
  return features;
}
