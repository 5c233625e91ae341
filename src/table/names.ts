// Finds the columns of a file that hold a model's features, a target and the like.
import { invalidData, show } from '../core/errors.js';
import { groupBy, spellingKey } from './spelling.js';

const NAMES_SHOWN = 20;

export function listNames(names: readonly string[], quote = show): string {
  const more = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : '';
  return `${names.slice(0, NAMES_SHOWN).map(quote).join(', ')}${more}`;
}

/** The ways to compare names that are not equal, in order. LightGBM writes a space as `_`. */
const KEYS = [
  (name: string): string => spellingKey(name),
  (name: string): string => name.replaceAll(' ', '_'),
  (name: string): string => spellingKey(name.replaceAll('_', ' ')),
];

export class NameMatcher {
  /** Maps each expected name that has been found to the name of its column. */
  readonly columnOf = new Map<string, string>();
  /** The reverse of `columnOf`. */
  readonly expectedOf = new Map<string, string>();
  private readonly expected: ReadonlySet<string>;

  constructor(expected: Iterable<string>) {
    this.expected = new Set(expected);
  }

  /** Takes a file's names. In JSON they come in several calls, as records bring new ones. */
  add(names: readonly string[]): void {
    for (const name of names.filter((each) => this.expected.has(each))) {
      const earlier = this.columnOf.get(name) ?? name;
      if (earlier !== name)
        throw invalidData(`Some rows have ${show(earlier)} and others ${show(name)}. Rename one.`);
      this.pair(name, name);
    }
    for (const keyOf of KEYS) {
      const open = [...this.expected].filter((name) => !this.columnOf.has(name));
      if (open.length === 0) return;
      const free = groupBy(new Set(names.filter((name) => !this.expectedOf.has(name))), keyOf);
      for (const [key, alike] of groupBy(open, keyOf)) {
        const columns = free.get(key);
        if (alike.length === 1 && columns?.length === 1) this.pair(alike[0], columns[0]);
      }
    }
  }

  pair(expected: string, column: string): void {
    this.columnOf.set(expected, column);
    this.expectedOf.set(column, expected);
  }
}

/** Whether features have only the placeholder names that libraries give a matrix's columns. */
export function areUnnamed(names: readonly string[]): boolean {
  return names.every((name, at) => [`f${at}`, `Column_${at}`, `${at}`].includes(name));
}
