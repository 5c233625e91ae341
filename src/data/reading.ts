// How a table file was read. It travels with the file's columns into a model, which saves it, so that
// a file for prediction can be read in the same way.

export type DecimalMark = '.' | ',';
export type DateOrder = 'dmy' | 'mdy';

/** How the cells of a column are written. A member is absent if no cell or option settled it. */
export interface Notation {
  readonly decimal?: DecimalMark;
  readonly dateOrder?: DateOrder;
  /** Percentages, which were divided by 100, or times, which became milliseconds. */
  readonly unit?: '%' | 'time';
}

/** The notation that a file's columns agree on, and the rest of how the file was read. */
export interface Reading extends Notation {
  readonly missing?: readonly string[];
  readonly delimiter?: string;
  /** The names that the columns were given, if the file had no header. */
  readonly header?: readonly string[];
  /** The columns whose notation is not the file's. */
  readonly columns?: readonly (Notation & { readonly name: string })[];
}

export interface Origin {
  readonly reading: Reading;
  /** For a file on a disk, its path and a text that changes whenever the file does. */
  readonly path?: string;
  readonly version?: string;
  /** Whether the rows are one rank's share of the table. */
  readonly isShare?: boolean;
}

/** By array of cells. The arrays are the keys, since callers regroup them to take the target out. */
export const origins = new WeakMap<object, Origin>();

/** Marks every column as having been read from a file, and returns the columns. */
export function withOrigin<Columns extends Record<string, object>>(
  columns: Columns,
  origin?: Origin,
): Columns {
  if (origin) for (const cells of Object.values(columns)) origins.set(cells, origin);
  return columns;
}
