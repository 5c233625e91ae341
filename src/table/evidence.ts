// Collects the facts about a column's cells from which infer-formats.ts decides its type.

import type { DateOrder, DecimalMark } from '../data/reading.js';
import { type DateReadings, readDate } from './date-text.js';
import { PADDED_CODE, readNumber } from './number-text.js';

/** A cell that an error message or a note may quote. */
export interface ExampleCell {
  readonly text: string;
  readonly row: number;
}

/** A 'code' is a whole number with a leading zero. A 'word' is any cell of no other kind. */
export type CellKind = 'missing' | 'number' | 'code' | 'date' | 'word';

/** Texts, in lower case, that always mean missing in a number or date column. */
const MISSING_VALUES = new Set([
  '',
  'na',
  'n/a',
  '#n/a',
  '<na>',
  'nan',
  'nat',
  'null',
  'none',
  '?',
  '\\n',
]);
/** No number or date is longer, so longer text skips the regular expressions. */
const LONGEST_VALUE = 400;
const SUM_LABEL =
  /^(?:grand |sub-?)?(?:totals?|sum)\b|\b(?:sub)?total$|^(?:all|overall)$|^(?:summe|zwischensumme|insgesamt|итого|总计|gesamt|totaal|totale|somme|suma|合[計计])/i;
const MEAN_LABEL = /^(?:average|avg|mean)$/i;
/** Two parts may be minutes and seconds, if other cells have three and a bare hour. */
const CLOCKS = { short: /^\d+:\d\d$/, long: /^\d:\d\d:\d\d$/ };
const WORDS_KEPT = 8;
const MAX_SUM_LABELS = 1000;
/** Parsed dates are cached, since dates repeat and are slow to parse. */
const DATE_CACHE_SIZE = 4096;

/** Copies `text`. In V8 a substring is a view, which would keep a whole piece of the file alive. */
export function copyString(text: string): string {
  return structuredClone(text);
}

/** Evidence for choosing between two notations: two decimal marks, or two date orders. */
export class NotationEvidence<Notation extends string> {
  /** For each notation, the first cell that is valid in that notation only. */
  readonly proofs = new Map<Notation, ExampleCell>();
  /** The first cell that is valid in both notations, with different values. */
  ambiguous?: ExampleCell;

  constructor(readonly notations: readonly [Notation, Notation]) {}

  /** `first` and `second` are the cell's values in the two notations, or NaN where it is invalid. */
  record(first: number, second: number, text: string, row: number): void {
    if (first === second) return;
    if (!Number.isNaN(first) && !Number.isNaN(second)) {
      this.ambiguous ??= { text: copyString(text), row };
      return;
    }
    const notation = this.notations[Number.isNaN(first) ? 1 : 0];
    if (!this.proofs.has(notation)) this.proofs.set(notation, { text: copyString(text), row });
  }
}

type EvidenceFacts = Pick<
  Evidence,
  'counts' | 'first' | 'decimal' | 'dateOrder' | 'units' | 'clocks' | 'words'
>;

export class Evidence {
  readonly counts: Record<CellKind, number> = { missing: 0, number: 0, code: 0, date: 0, word: 0 };
  /** The first cell of each kind. */
  readonly first: Partial<Record<CellKind, ExampleCell>> = {};
  readonly decimal = new NotationEvidence<DecimalMark>(['.', ',']);
  readonly dateOrder = new NotationEvidence<DateOrder>(['dmy', 'mdy']);
  /** The first number with each currency or percent sign. The key '' stands for no sign. */
  readonly units = new Map<string, ExampleCell>();
  /** The first time such as 59:10, and the first such as 1:02:03. */
  readonly clocks: { short?: ExampleCell; long?: ExampleCell } = {};
  /** The first few distinct words. */
  readonly words = new Set<string>();
  /** Rows that have a word such as Total. In a category column, only each word's first row is here. */
  readonly sumLabels = new Set<number>();
  /** The same for a word such as Average. */
  readonly meanLabels = new Set<number>();
  /** The values of the last number or date examined, as [dot, comma] or [dmy, mdy]. */
  readonly readings = new Float64Array(2);

  private readonly dates = new Map<string, DateReadings>();

  constructor(private readonly missing: ReadonlySet<string>) {}

  /** What has been found, as plain data. */
  get facts(): EvidenceFacts {
    const { counts, first, decimal, dateOrder, units, clocks, words } = this;
    return { counts, first, decimal, dateOrder, units, clocks, words };
  }

  /** Every cell that a message may quote. */
  get examples(): ExampleCell[] {
    const { first, clocks, units, decimal, dateOrder } = this;
    const notations = [decimal, dateOrder].flatMap(({ proofs, ambiguous }) =>
      [...proofs.values(), ambiguous ?? []].flat(),
    );
    return [...Object.values(first), ...Object.values(clocks), ...units.values(), ...notations];
  }

  /** Adds what was found in a later part of the table. `shift` gives a cell its row in the whole. */
  absorb(later: EvidenceFacts, shift: (cell: ExampleCell) => ExampleCell): void {
    const keepFirst = <Key>(own: Map<Key, ExampleCell>, more: Map<Key, ExampleCell>): void => {
      for (const [key, cell] of more) if (!own.has(key)) own.set(key, shift(cell));
    };
    const shifted = (cell?: ExampleCell): ExampleCell | undefined => cell && shift(cell);
    for (const kind of Object.keys(this.counts) as CellKind[]) {
      this.counts[kind] += later.counts[kind];
      this.first[kind] ??= shifted(later.first[kind]);
    }
    for (const key of ['decimal', 'dateOrder'] as const) {
      keepFirst<string>(this[key].proofs, later[key].proofs);
      this[key].ambiguous ??= shifted(later[key].ambiguous);
    }
    keepFirst(this.units, later.units);
    for (const form of ['short', 'long'] as const)
      this.clocks[form] ??= shifted(later.clocks[form]);
    for (const word of later.words) if (this.words.size < WORDS_KEPT) this.words.add(word);
  }

  /** Classifies a trimmed cell and records its evidence. The caller updates `counts`. */
  examine(text: string, row: number): CellKind {
    const kind = this.kindOf(text, row);
    this.recordFirst(kind, text, row);
    if (kind === 'word') this.recordWord(text, row);
    return kind;
  }

  recordWord(text: string, row: number): void {
    if (this.words.size < WORDS_KEPT) this.words.add(copyString(text));
    if (this.sumLabels.size < MAX_SUM_LABELS && SUM_LABEL.test(text)) this.sumLabels.add(row);
    if (this.meanLabels.size < MAX_SUM_LABELS && MEAN_LABEL.test(text)) this.meanLabels.add(row);
  }

  recordFirst(kind: CellKind, cell: unknown, row: number): void {
    this.first[kind] ??= { text: copyString(String(cell)), row };
  }

  private recordClock(text: string, row: number): void {
    for (const form of ['short', 'long'] as const) {
      if (!this.clocks[form] && CLOCKS[form].test(text))
        this.clocks[form] = { text: copyString(text), row };
    }
  }

  private kindOf(text: string, row: number): CellKind {
    if (this.missing.has(text)) return 'missing';
    if (text.length > LONGEST_VALUE) return 'word';
    if (MISSING_VALUES.has(text.toLowerCase())) return 'missing';
    const known = this.dates.get(text);
    const number = known ? undefined : readNumber(text);
    if (number) {
      this.readings[0] = number.dot;
      this.readings[1] = number.comma;
      this.decimal.record(number.dot, number.comma, text, row);
      if (!this.units.has(number.unit))
        this.units.set(number.unit, { text: copyString(text), row });
      if (number.unit === 'time') this.recordClock(text, row);
      return PADDED_CODE.test(text) ? 'code' : 'number';
    }
    const date = known ?? readDate(text);
    if (!date) return 'word';
    if (!known && this.dates.size < DATE_CACHE_SIZE) this.dates.set(copyString(text), date);
    this.readings[0] = date.dmy;
    this.readings[1] = date.mdy;
    this.dateOrder.record(date.dmy, date.mdy, text, row);
    return 'date';
  }
}
