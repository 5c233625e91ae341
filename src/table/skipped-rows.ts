import { formatCount } from '../plot/format.js';

const PLACES_SHOWN = 5;

/** The rows that `badRows: 'skip'` has left out. */
export class SkippedRows {
  count = 0;
  /** The first few, in order, such as 'line 17'. */
  readonly places: string[] = [];

  add(place: string): void {
    const numberOf = (each: string): number => Number(each.split(' ')[1]);
    this.count++;
    this.places.push(place);
    this.places.sort((a, b) => numberOf(a) - numberOf(b)).splice(PLACES_SHOWN);
  }

  /** Adds those of a later part of the table. */
  absorb({ count, places }: Pick<SkippedRows, 'count' | 'places'>): void {
    this.count += count;
    this.places.push(...places.slice(0, PLACES_SHOWN - this.places.length));
  }

  describe(): string {
    const more = this.count > this.places.length ? ' and later' : '';
    return `Skipped ${formatCount(this.count, 'bad row')}, at ${this.places.join(', ')}${more}.`;
  }
}
