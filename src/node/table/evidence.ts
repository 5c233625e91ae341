// What a column's cells have looked like, from which its type is settled.
import { type DateReadings, readDate } from './date-text.js';
import { PADDED_CODE, readNumber } from './number-text.js';
import type { DateOrder, DecimalMark } from './types.js';

export interface Sighting {
  readonly text: string;
  readonly row: number;
}

export type Kind = 'missing' | 'number' | 'code' | 'date' | 'word';

/** Lower case. In a number or date column these can mean nothing else. */
const NO_VALUE = new Set([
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
/** No number or date is longer, so prose is spared their patterns. */
const LONGEST_VALUE = 400;
/** Days repeat, and are slow to parse. */
const DATES_REMEMBERED = 4096;

/** A copy of `text`. V8 makes a substring a view, which would keep a whole chunk of the file. */
export function detach(text: string): string {
  return structuredClone(text);
}

/** The first cells that bear on a choice between two ways to read a column. */
export class Dispute<Side extends string> {
  /** For each side, a cell that only it can read. */
  readonly proofs = new Map<Side, Sighting>();
  /** A cell that the sides read differently. */
  ambiguous?: Sighting;

  constructor(readonly sides: readonly [Side, Side]) {}

  weigh(first: number, second: number, text: string, row: number): void {
    if (first === second) return;
    if (!Number.isNaN(first) && !Number.isNaN(second)) {
      this.ambiguous ??= { text: detach(text), row };
      return;
    }
    const side = this.sides[Number.isNaN(first) ? 1 : 0];
    if (!this.proofs.has(side)) this.proofs.set(side, { text: detach(text), row });
  }
}

export class Evidence {
  readonly counts: Record<Kind, number> = { missing: 0, number: 0, code: 0, date: 0, word: 0 };
  readonly first: Partial<Record<Kind, Sighting>> = {};
  readonly decimal = new Dispute<DecimalMark>(['.', ',']);
  readonly dateOrder = new Dispute<DateOrder>(['dmy', 'mdy']);
  /** The first number with each currency or percent sign, and with none. */
  readonly units = new Map<string, Sighting>();
  /** The last text examined, under the first and second side of its dispute. */
  readonly readings = new Float64Array(2);

  private readonly dates = new Map<string, DateReadings>();

  constructor(private readonly missing: ReadonlySet<string>) {}

  /** Takes note of a trimmed cell, except for counting it. */
  examine(text: string, row: number): Kind {
    const kind = this.kindOf(text, row);
    this.sight(kind, text, row);
    return kind;
  }

  sight(kind: Kind, cell: unknown, row: number): void {
    this.first[kind] ??= { text: detach(String(cell)), row };
  }

  private kindOf(text: string, row: number): Kind {
    if (this.missing.has(text)) return 'missing';
    if (text.length > LONGEST_VALUE) return 'word';
    if (NO_VALUE.has(text.toLowerCase())) return 'missing';
    const known = this.dates.get(text);
    const number = known ? undefined : readNumber(text);
    if (number) {
      this.readings[0] = number.dot;
      this.readings[1] = number.comma;
      this.decimal.weigh(number.dot, number.comma, text, row);
      if (!this.units.has(number.unit)) this.units.set(number.unit, { text: detach(text), row });
      return PADDED_CODE.test(text) ? 'code' : 'number';
    }
    const date = known ?? readDate(text);
    if (!date) return 'word';
    if (!known && this.dates.size < DATES_REMEMBERED) this.dates.set(detach(text), date);
    this.readings[0] = date.dmy;
    this.readings[1] = date.mdy;
    this.dateOrder.weigh(date.dmy, date.mdy, text, row);
    return 'date';
  }
}
