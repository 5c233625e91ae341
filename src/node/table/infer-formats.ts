// Decides each column's type and notation once every cell has been seen.
import { invalidData, show } from '../../core/errors.js';
import type { Column, ColumnFormat } from './column.js';
import type { ExampleCell, NotationEvidence } from './evidence.js';
import type { ColumnType, ReadContext } from './types.js';

const MEANINGS = {
  '.': 'a decimal point',
  ',': 'a decimal comma',
  dmy: 'the day first',
  mdy: 'the month first',
};

type Notation = keyof typeof MEANINGS;
type Cite = (cell: ExampleCell) => string;

function likelyType(column: Column, context: ReadContext): ColumnType {
  if (column.declared) return column.declared;
  const { number, code, date, word } = column.evidence.counts;
  const isText = context.typedText.has(column.name);
  if (isText) return date > 0 && number + code + word === 0 ? 'date' : 'category';
  // In a column that also has fractions, a leading zero is padding and does not mark a code.
  const hasCodes = code > date && column.evidence.decimal.proofs.size === 0;
  if (hasCodes || word > number + code + date) return 'category';
  return date > number + code ? 'date' : 'number';
}

/** Throws if a number or date column has cells of another kind, or mixes units. */
function checkConsistent(column: Column, type: 'number' | 'date', cite: Cite): void {
  const { first, counts, units } = column.evidence;
  // In a declared date column, numbers not parsed from text are timestamps, as in pandas's JSON.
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

/**
 * Chooses the notation that the option gives, or else that the cells prove, or else `presumed`.
 * Throws if a cell contradicts the choice, or if ambiguous cells leave the choice open.
 */
function chooseNotation<S extends Notation>(
  name: string,
  evidence: NotationEvidence<S>,
  option: { name: string; value?: S },
  presumed: S | undefined,
  cite: Cite,
): S | undefined {
  const proofs = [...evidence.proofs];
  const notation = option.value ?? proofs[0]?.[0];
  const against = proofs.find(([other]) => other !== notation);
  if (against) {
    const reason = option.value ? `the ${option.name} option says` : `${cite(proofs[0][1])} has`;
    throw invalidData(
      `Column ${show(name)} has ${cite(against[1])}, with ${MEANINGS[against[0]]}, but ${reason} ` +
        `${MEANINGS[notation]}. Correct it, or read the column as a category with the types option.`,
    );
  }
  if (notation || !evidence.ambiguous) return notation;
  if (presumed) return presumed;
  const [one, other] = evidence.notations;
  throw invalidData(
    `Column ${show(name)} has ${cite(evidence.ambiguous)}, which could be written with ` +
      `${MEANINGS[one]} or ${MEANINGS[other]}. Set the ${option.name} option to ${show(one)} or ${show(other)}.`,
  );
}

function provenNotations<S extends Notation>(evidence: NotationEvidence<S>[]): S[] {
  return [...new Set(evidence.flatMap(({ proofs }) => [...proofs.keys()]))];
}

/** Returns a format per column. The notation is unset if no option or cell calls for it. */
export function inferFormats(
  columns: readonly Column[],
  context: ReadContext,
  locate: (row: number) => string,
): ColumnFormat[] {
  const { options, notes } = context;
  const cite: Cite = ({ text, row }) => `${show(text)} at ${locate(row)}`;
  const types = columns.map((column) => likelyType(column, context));
  const evidenceOf = (type: ColumnType): Column['evidence'][] =>
    columns.filter((_, index) => types[index] === type).map(({ evidence }) => evidence);
  // One program wrote the file, so an ambiguous column follows the other columns if they agree.
  const marks = provenNotations(evidenceOf('number').map(({ decimal }) => decimal));
  const orders = provenNotations(evidenceOf('date').map(({ dateOrder }) => dateOrder));

  return columns.map((column, index): ColumnFormat => {
    const { name, evidence } = column;
    const type = types[index];
    if (type === 'category') {
      const { code } = evidence.first;
      if (code && evidence.counts.word === 0)
        notes.add(`Column ${show(name)} is a category, since ${cite(code)} has a leading zero.`);
      return { type };
    }
    checkConsistent(column, type, cite);
    if (type === 'date') {
      const option = { name: 'dateOrder', value: options.dateOrder };
      const presumed = orders.length === 1 ? orders[0] : undefined;
      const dateOrder = chooseNotation(name, evidence.dateOrder, option, presumed, cite);
      if (dateOrder) notes.add(`Dates in column ${show(name)} have ${MEANINGS[dateOrder]}.`);
      return { type, dateOrder };
    }
    const isUsualDot =
      !context.dotsMayGroupDigits && evidence.decimal.ambiguous?.text.includes('.');
    const presumed = marks.length === 1 ? marks[0] : isUsualDot ? '.' : undefined;
    const option = { name: 'decimal', value: options.decimal };
    const decimal = chooseNotation(name, evidence.decimal, option, presumed, cite);
    if (decimal === ',') notes.add('Numbers have a decimal comma.');
    if (evidence.units.has('%'))
      notes.add(`Percentages in column ${show(name)} are divided by 100.`);
    return { type, decimal };
  });
}
