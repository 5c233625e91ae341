import type { Column } from './column.js';
import { SumFinder } from './sum-finder.js';
import type { ColumnSummary } from './types.js';

const MAX_DISTINCT = 256;
const EXAMPLES = 5;
/** Fewer values than this may be in order by chance, or because the table was typed so. */
const MIN_SORTED = 20;

type StatsFacts = Record<'present' | 'min' | 'max', number> & {
  whole: boolean;
  rises: boolean;
  falls: boolean;
  distinct: Set<number>;
};

/** Running statistics of one column's stored values, from which its `ColumnSummary` is made. */
export class ColumnStats {
  private present = 0;
  private min = Infinity;
  private max = -Infinity;
  private whole = true;
  /** Whether every value so far is above, or below, all those before it. */
  private rises = true;
  private falls = true;
  private readonly distinct = new Set<number>();
  readonly sums: SumFinder;

  /** `firstRow` is above 0 for a column that first appears later in the file. */
  constructor(firstRow: number) {
    this.sums = new SumFinder(firstRow);
  }

  add(values: Float64Array): void {
    this.sums.add(values);
    let { present, min, max, whole, rises, falls } = this;
    for (let row = 0; row < values.length; row++) {
      const value = values[row];
      if (Number.isNaN(value)) continue;
      present++;
      if (value < min) min = value;
      else falls = false;
      if (value > max) max = value;
      else rises = false;
      whole &&= Number.isInteger(value);
    }
    Object.assign(this, { present, min, max, whole, rises, falls });
    for (let row = 0; row < values.length && this.distinct.size <= MAX_DISTINCT; row++) {
      if (!Number.isNaN(values[row])) this.distinct.add(values[row]);
    }
  }

  get facts(): StatsFacts {
    const { present, min, max, whole, rises, falls, distinct } = this;
    return { present, min, max, whole, rises, falls, distinct };
  }

  /** Adds the statistics of a later part of the table. */
  absorb({ present, min, max, whole, rises, falls, distinct }: StatsFacts): void {
    this.present += present;
    this.rises &&= rises && min > this.max;
    this.falls &&= falls && max < this.min;
    this.min = Math.min(this.min, min);
    this.max = Math.max(this.max, max);
    this.whole &&= whole;
    for (const value of distinct) this.distinct.add(value);
  }

  summarise(
    { name, format: { type = 'number' }, levels: { categories } }: Column,
    rows: number,
  ): ColumnSummary {
    const { present, min, max, whole } = this;
    const common = { name, type, missing: rows - present };
    if (type === 'category')
      return { ...common, distinct: categories.length, examples: categories.slice(0, EXAMPLES) };
    const firsts = [...this.distinct].slice(0, EXAMPLES);
    return {
      ...common,
      ...(present > 0 && { min, max }),
      ...(type === 'number' && { whole }),
      ...(present >= MIN_SORTED && (this.rises || this.falls) && { sorted: true }),
      ...(this.distinct.size <= MAX_DISTINCT && { distinct: this.distinct.size }),
      examples: type === 'date' ? firsts.map((time) => new Date(time).toJSON()) : firsts,
    };
  }
}
