// Each column's type and notation, decided once every cell has been seen.
import { invalidData, show } from '../../core/errors.js';
import type { Column, Plan } from './column.js';
import type { Dispute, Sighting } from './evidence.js';
import type { ColumnType, Reading } from './types.js';

const MEANINGS = {
  '.': 'a decimal point',
  ',': 'a decimal comma',
  dmy: 'the day first',
  mdy: 'the month first',
};

type Side = keyof typeof MEANINGS;
type Cite = (sighting: Sighting) => string;

function likelyType(column: Column, reading: Reading): ColumnType {
  if (column.declared) return column.declared;
  const { number, code, date, word } = column.evidence.counts;
  const isText = reading.typedText.has(column.name);
  if (isText) return date > 0 && number + code + word === 0 ? 'date' : 'category';
  // Beside fractions, a leading zero is only padding.
  const hasCodes = code > date && column.evidence.decimal.proofs.size === 0;
  if (hasCodes || word > number + code + date) return 'category';
  return date > number + code ? 'date' : 'number';
}

function checkStrays(column: Column, type: 'number' | 'date', cite: Cite): void {
  const { first, counts, units } = column.evidence;
  // A number that was never text is a timestamp, as pandas writes dates in JSON.
  const isTimestamp = column.declared === 'date' && units.size === 0;
  const others = type === 'number' ? [first.date] : isTimestamp ? [] : [first.number, first.code];
  const [stray] = [first.word, ...others]
    .flatMap((seen) => seen ?? [])
    .sort((a, b) => a.row - b.row);
  if (stray) {
    const count = counts.word + (type === 'number' ? counts.date : counts.number + counts.code);
    throw invalidData(
      `Column ${show(column.name)} holds ${type}s, but has ${cite(stray)}` +
        `${count > 1 ? `, and ${count - 1} more like it` : ''}. Correct it, list it in the missing ` +
        'option, or read the column as a category with the types option.',
    );
  }
  // An amount may go without its currency sign, but 5 beside 5% could be either 5 or 0.05.
  const signs = [...units].filter(([unit]) => unit !== '' || units.has('%'));
  if (signs.length > 1) {
    throw invalidData(
      `Column ${show(column.name)} mixes units: ${cite(signs[0][1])} and ${cite(signs[1][1])}. ` +
        'Correct it, or read the column as a category with the types option.',
    );
  }
}

/** The side that the option gives, or else the column's cells prove, or else `presumed`. */
function resolve<S extends Side>(
  name: string,
  dispute: Dispute<S>,
  option: { name: string; value?: S },
  presumed: S | undefined,
  cite: Cite,
): S | undefined {
  const proofs = [...dispute.proofs];
  const side = option.value ?? proofs[0]?.[0];
  const against = proofs.find(([other]) => other !== side);
  if (against) {
    const reason = option.value ? `the ${option.name} option says` : `${cite(proofs[0][1])} has`;
    throw invalidData(
      `Column ${show(name)} has ${cite(against[1])}, with ${MEANINGS[against[0]]}, but ${reason} ` +
        `${MEANINGS[side]}. Correct it, or read the column as a category with the types option.`,
    );
  }
  if (side || !dispute.ambiguous) return side;
  if (presumed) return presumed;
  const [one, other] = dispute.sides;
  throw invalidData(
    `Column ${show(name)} has ${cite(dispute.ambiguous)}, which could be written with ` +
      `${MEANINGS[one]} or ${MEANINGS[other]}. Set the ${option.name} option to ${show(one)} or ${show(other)}.`,
  );
}

function provenSides<S extends Side>(disputes: Dispute<S>[]): S[] {
  return [...new Set(disputes.flatMap(({ proofs }) => [...proofs.keys()]))];
}

/** A plan holds a notation only where some cell depends on it. */
export function settle(
  columns: readonly Column[],
  reading: Reading,
  locate: (row: number) => string,
): Plan[] {
  const { options, notes } = reading;
  const cite: Cite = ({ text, row }) => `${show(text)} at ${locate(row)}`;
  const types = columns.map((column) => likelyType(column, reading));
  const evidenceOf = (type: ColumnType): Column['evidence'][] =>
    columns.filter((_, index) => types[index] === type).map(({ evidence }) => evidence);
  // One program wrote the file, so a column that proves nothing follows the others if they agree.
  const marks = provenSides(evidenceOf('number').map(({ decimal }) => decimal));
  const orders = provenSides(evidenceOf('date').map(({ dateOrder }) => dateOrder));

  return columns.map((column, index): Plan => {
    const { name, evidence } = column;
    const type = types[index];
    if (type === 'category') {
      const { code } = evidence.first;
      if (code && evidence.counts.word === 0)
        notes.add(`Column ${show(name)} is a category, since ${cite(code)} has a leading zero.`);
      return { type };
    }
    checkStrays(column, type, cite);
    if (type === 'date') {
      const option = { name: 'dateOrder', value: options.dateOrder };
      const presumed = orders.length === 1 ? orders[0] : undefined;
      const dateOrder = resolve(name, evidence.dateOrder, option, presumed, cite);
      if (dateOrder) notes.add(`Dates in column ${show(name)} have ${MEANINGS[dateOrder]}.`);
      return { type, dateOrder };
    }
    const isUsualDot = !reading.dotsMayGroup && evidence.decimal.ambiguous?.text.includes('.');
    const presumed = marks.length === 1 ? marks[0] : isUsualDot ? '.' : undefined;
    const option = { name: 'decimal', value: options.decimal };
    const decimal = resolve(name, evidence.decimal, option, presumed, cite);
    if (decimal === ',') notes.add('Numbers have a decimal comma.');
    if (evidence.units.has('%'))
      notes.add(`Percentages in column ${show(name)} are divided by 100.`);
    return { type, decimal };
  });
}
