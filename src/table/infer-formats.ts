// Decides each column's type and notation once every cell has been seen.

import { invalidData, quoteName, show } from '../core/errors.js';
import type { Column, ColumnFormat } from './column.js';
import type { ReadContext } from './context.js';
import type { ExampleCell, NotationEvidence } from './evidence.js';
import { asCategory, withRemedies } from './remedies.js';
import type { ColumnType } from './types.js';

const MEANINGS = {
  '.': 'a decimal point',
  ',': 'a decimal comma',
  dmy: 'the day first',
  mdy: 'the month first',
};

type Notation = keyof typeof MEANINGS;
type Cite = (cell: ExampleCell) => string;

/** With fewer words than this among its numbers, a column is taken to have stray cells. */
const MIN_WORDS = { count: 5, share: 0.05, series: 20 };

/**
 * Whether whole numbers are mixed with other codes, as 113803 is with PC 17599. Stray cells are few,
 * or repeat a few placeholders such as - and unknown.
 */
function hasMixedCodes({ counts, decimal, units, words }: Column['evidence']): boolean {
  const { number, word } = counts;
  const areWhole =
    decimal.proofs.size === 0 && !decimal.ambiguous && units.has('') && units.size === 1;
  const areMany = word >= Math.max(MIN_WORDS.count, MIN_WORDS.share * (number + word));
  const lettered = [...words].filter((text) => /^\p{L}+[ -]?\d/u.test(text));
  // A series such as V45 or C536379 is no slip of the hand, even among fractions or in a long file.
  if (lettered.length >= MIN_WORDS.count && (areMany || word >= MIN_WORDS.series)) return true;
  const hasDigits = [...words].some((text) => /\d/.test(text));
  return areWhole && areMany && (hasDigits || words.size >= MIN_WORDS.count);
}

/** Whether only some cells look like times, as among scores, ratios, or minutes and seconds. */
function hasFalseTimes({ units, words, clocks }: Column['evidence']): boolean {
  if (!units.has('time') || units.size > 1) return false;
  return (
    [...words].some((text) => /^(?:\d+:\d+|P\d\w*)$/.test(text)) ||
    Boolean(clocks.short && clocks.long)
  );
}

function likelyType(column: Column, context: ReadContext): ColumnType {
  if (column.declared) return column.declared;
  const { number, code, date, word } = column.evidence.counts;
  const isText = context.typedText.has(column.name);
  const { units } = column.evidence;
  if (hasFalseTimes(column.evidence)) return 'category';
  if (isText && units.size === 1 && units.has('time') && date + word === 0) return 'number';
  if (isText) return date > 0 && number + code + word === 0 ? 'date' : 'category';
  // In a column that also has fractions, a leading zero is padding and does not mark a code.
  const hasCodes = code > date && column.evidence.decimal.proofs.size === 0;
  if (hasCodes || word > number + code + date || hasMixedCodes(column.evidence)) return 'category';
  return date > number + code ? 'date' : 'number';
}

/** Returns the error for a number or date column that has cells of another kind, if it does. */
function strayError(column: Column, type: 'number' | 'date', cite: Cite): Error | undefined {
  const { first, counts, units, words } = column.evidence;
  // In a declared date column, numbers not parsed from text are timestamps, as in pandas's JSON.
  const isTimestamp = column.declared === 'date' && units.size === 0;
  const others = type === 'number' ? [first.date] : isTimestamp ? [] : [first.number, first.code];
  const [stray] = [first.word, ...others]
    .flatMap((seen) => seen ?? [])
    .sort((a, b) => a.row - b.row);
  if (!stray) return undefined;
  const count = counts.word + (type === 'number' ? counts.date : counts.number + counts.code);
  return withRemedies(
    invalidData(
      `Column ${show(column.name)} holds ${type}s, but has ${cite(stray)}` +
        `${count > 1 ? `, and ${count - 1} more like it` : ''}. Correct it, list it in the missing ` +
        'option, or read the column as a category with the types option.',
    ),
    [
      ...(words.size > 0 ? [{ missing: [...words] }] : []),
      asCategory(column.name),
      { badRows: 'skip' },
    ],
  );
}

function checkOneUnit(column: Column, cite: Cite): void {
  const { units, clocks } = column.evidence;
  if (clocks.short && clocks.long) {
    throw withRemedies(
      invalidData(
        `Column ${show(column.name)} has ${cite(clocks.long)}, so ${cite(clocks.short)} could be ` +
          'hours or minutes. Write every time with hours, minutes and seconds.',
      ),
      [asCategory(column.name)],
    );
  }
  // An amount may go without its currency sign, but 5 beside 5% could be either 5 or 0.05.
  const signs = [...units].filter(([unit]) => unit !== '' || units.has('%') || units.has('time'));
  if (signs.length > 1) {
    throw withRemedies(
      invalidData(
        `Column ${show(column.name)} mixes units: ${cite(signs[0][1])} and ${cite(signs[1][1])}. ` +
          'Correct it, or read the column as a category with the types option.',
      ),
      [asCategory(column.name)],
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
    throw withRemedies(
      invalidData(
        `Column ${show(name)} has ${cite(against[1])}, with ${MEANINGS[against[0]]}, but ${reason} ` +
          `${MEANINGS[notation]}. Correct it, or read the column as a category with the types option.`,
      ),
      [asCategory(name)],
    );
  }
  if (notation || !evidence.ambiguous) return notation;
  if (presumed) return presumed;
  const [one, other] = evidence.notations;
  throw withRemedies(
    invalidData(
      `Column ${show(name)} has ${cite(evidence.ambiguous)}, which could be written with ` +
        `${MEANINGS[one]} or ${MEANINGS[other]}. Set the ${option.name} option to ${show(one)} or ${show(other)}.`,
    ),
    evidence.notations.map((each) => ({ [option.name]: each })),
  );
}

function provenNotations<S extends Notation>(evidence: NotationEvidence<S>[]): S[] {
  return [...new Set(evidence.flatMap(({ proofs }) => [...proofs.keys()]))];
}

/** Says why a column that holds numbers is a category, if the user did not make it one. */
function explainCategory({ name, evidence, declared }: Column, cite: Cite): string | undefined {
  const { first, counts } = evidence;
  if (declared) return undefined;
  const { short, long } = evidence.clocks;
  if (short && long)
    return `Column ${quoteName(name)} is a category, since beside ${cite(long)}, ${cite(short)} could be hours or minutes.`;
  if (first.code && counts.word === 0)
    return `Column ${quoteName(name)} is a category, since ${cite(first.code)} has a leading zero.`;
  if (!first.word || counts.number < MIN_WORDS.share * counts.word) return undefined;
  return (
    `Column ${quoteName(name)} is read as a category, since beside its numbers it has text, such as ` +
    `${cite(first.word)}.`
  );
}

/**
 * Returns how the model's training file wrote a column, unless this file was saved in another way, as
 * shown by a cell that the training file's notation cannot read.
 */
function rememberedNotation(
  columns: readonly Column[],
  context: ReadContext,
): (column: Column) => ColumnFormat {
  const { expected, delimiter } = context;
  const trained = (column: Column): ColumnFormat | undefined =>
    context.known(column.name)?.notation ?? expected.reading;
  const holds = (key: 'decimal' | 'dateOrder'): boolean =>
    columns.every((column) => {
      const proofs: ReadonlyMap<string, unknown> = column.evidence[key].proofs;
      const notation = trained(column)?.[key];
      return (
        column.format.type === 'category' || !notation || proofs.size === 0 || proofs.has(notation)
      );
    });
  // A semicolon comes with a decimal comma, so a change to or from it casts doubt on the mark.
  const keepsMark =
    holds('decimal') && (delimiter === ';') === (expected.reading?.delimiter === ';');
  const keepsOrder = holds('dateOrder');
  return (column) => ({
    decimal: keepsMark ? trained(column)?.decimal : undefined,
    dateOrder: keepsOrder ? trained(column)?.dateOrder : undefined,
  });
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
  const remembered = rememberedNotation(columns, context);

  const dateFormat = (column: Column): ColumnFormat => {
    const { name, evidence } = column;
    const option = { name: 'dateOrder', value: options.dateOrder };
    const presumed = remembered(column).dateOrder ?? (orders.length === 1 ? orders[0] : undefined);
    const dateOrder = chooseNotation(name, evidence.dateOrder, option, presumed, cite);
    if (dateOrder) notes.add(`Dates in column ${quoteName(name)} have ${MEANINGS[dateOrder]}.`);
    return { dateOrder };
  };
  const numberFormat = (column: Column): ColumnFormat => {
    const { name, evidence } = column;
    checkOneUnit(column, cite);
    // Dollars and pounds are written with a decimal point, so $230,000 is thousands.
    const isUsualDot =
      context.delimiter !== ';' && /\.|[$£]\d/.test(evidence.decimal.ambiguous?.text ?? '');
    const presumed =
      remembered(column).decimal ?? (marks.length === 1 ? marks[0] : isUsualDot ? '.' : undefined);
    const option = { name: 'decimal', value: options.decimal };
    const decimal = chooseNotation(name, evidence.decimal, option, presumed, cite);
    if (decimal === ',') notes.add('Numbers have a decimal comma.');
    const isTime = evidence.units.has('time') || context.typedTimes.has(name);
    const unit = isTime ? 'time' : evidence.units.has('%') ? '%' : undefined;
    if (unit === '%') notes.add(`Percentages in column ${quoteName(name)} are divided by 100.`);
    if (unit === 'time') notes.add(`Times in column ${quoteName(name)} are read as milliseconds.`);
    return { decimal, unit };
  };

  return columns.map((column, index): ColumnFormat => {
    const type = types[index];
    if (type === 'category') {
      const note = !context.typedText.has(column.name) && explainCategory(column, cite);
      if (note) notes.add(note);
      return { type };
    }
    const stray = strayError(column, type, cite);
    if (stray && options.badRows !== 'skip') throw stray;
    const notation = type === 'date' ? dateFormat(column) : numberFormat(column);
    return { type, ...notation, hasStrays: stray !== undefined };
  });
}
