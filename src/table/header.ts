// Finds the names of the columns in the first rows of a CSV file or a sheet.

import { EnsembleError, invalidData, show } from '../core/errors.js';
import type { ReadContext } from './context.js';
import { findHeader, looksLikeData, mayBeData, type Row, usedLength } from './csv-layout.js';
import { EmptyFile } from './file.js';
import { NameMatcher } from './names.js';
import { withRemedies } from './remedies.js';
import { spellingKey } from './spelling.js';

/** The number of leading rows from which the delimiter and the header are detected. */
export const LAYOUT_ROWS = 200;

export interface Header {
  /** A name for each cell of a row. A column with no name has ''. */
  readonly cells: Row;
  /** The index of the row that holds the names, or of the first row of data if none does. */
  readonly at: number;
  readonly isInFile: boolean;
}

/** The names of a file that has none: those of the training file or of the features, or f0, f1, … */
function namesFor(row: Row, { expected: { reading, features } }: ReadContext): Row {
  const fits = (names?: Row): boolean =>
    names !== undefined && names.length >= usedLength(row) && names.length <= row.length;
  return [reading?.header, features].find(fits) ?? row.map((_, at) => `f${at}`);
}

/** Whether the model was trained on a file with no header, and no row here could be one. */
function lacksHeaderToo(rows: readonly Row[], { expected, notes }: ReadContext): boolean {
  const header = rows[findHeader(rows)];
  if (!expected.reading?.header || !header) return false;
  const matcher = new NameMatcher(expected.features);
  matcher.add(header.map((cell) => cell.trim()));
  if (matcher.columnOf.size > 0) return false;
  notes.add('The first row is read as data, since the training file had no header.');
  return true;
}

export function locateHeader(rows: readonly Row[], context: ReadContext): Header {
  const first = rows.findIndex(usedLength);
  if (first < 0) throw new EmptyFile();
  const given = context.options.header ?? (lacksHeaderToo(rows, context) ? false : undefined);
  if (given === undefined) {
    const at = findHeader(rows);
    return { cells: rows[at].map((cell) => cell.trim()), at, isInFile: true };
  }
  const row = rows[first];
  const cells = given || namesFor(row, context);
  if (cells.length < usedLength(row) || cells.length > row.length) {
    throw new EnsembleError(
      'INVALID_OPTION',
      `Option header has ${cells.length} names, but the first row has ${row.length} cells.`,
    );
  }
  const isInFile = cells.every((name, at) => spellingKey(name) === spellingKey(row[at]));
  if (!isInFile) context.header = cells;
  return { cells, at: first, isInFile };
}

/** Maps the name of each column to read to its position in a row. `place` is the header's, as 'line 3'. */
export function chooseColumns(
  { cells }: Header,
  place: string,
  context: ReadContext,
): Map<string, number> {
  if (!context.header && looksLikeData(cells)) {
    throw withRemedies(
      invalidData(
        `${place[0].toUpperCase()}${place.slice(1)} holds numbers where the names of the columns ` +
          'should be. Add a header, or give the names with the header option.',
      ),
      [{ header: false }],
    );
  }
  if (!context.header && mayBeData(cells)) {
    context.notes.add(
      `The numbers at ${place} are read as the names of the columns. If they are data, say that the file has no header.`,
    );
  }
  const names = cells.map((given, position) => given || `Unnamed: ${position}`);
  for (const [position, name] of names.entries()) if (!cells[position]) context.unnamed.add(name);
  const chosen = new Map<string, number>();
  for (const [position, isWanted] of context.choose(names).entries()) {
    if (!isWanted) continue;
    const name = names[position];
    const earlier = chosen.get(name);
    if (earlier !== undefined) {
      throw withRemedies(
        invalidData(
          `The header at ${place} has ${show(name)} twice, as columns ${earlier + 1} ` +
            `and ${position + 1}. Rename one, or leave both out with the drop option.`,
        ),
        [{ drop: [name] }],
      );
    }
    chosen.set(name, position);
  }
  context.checkNames();
  return chosen;
}
