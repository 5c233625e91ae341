// Reads one sheet of an .xlsx workbook, which is held in memory whole.

import { EnsembleError, show } from '../core/errors.js';
import { checkLimit } from '../core/limits.js';
import { isDate } from '../data/cells.js';
import type { ReadContext } from './context.js';
import { EmptyFile } from './file.js';
import { chooseColumns, LAYOUT_ROWS, locateHeader } from './header.js';
import { listNames } from './names.js';
import { exactNumber } from './number-text.js';
import { withRemedies } from './remedies.js';
import { chunksOf } from './typed-columns.js';
import type { Chunk } from './types.js';
import { unreadable } from './unreadable.js';

interface Sheet {
  readonly sheet: string;
  readonly data: readonly (readonly unknown[])[];
}

/** A workbook's XML is about ten times this size, and must fit in a string. */
const MAX_BYTES = 2 ** 26;
/** A time or a duration is stored as a date soon after the day 0 of one of Excel's two calendars. */
const CALENDARS = [
  { start: Date.UTC(1899, 11, 30), days: 61 },
  { start: Date.UTC(1904, 0, 1), days: 1 },
];
const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];

const isBlank = (cell: unknown): boolean => cell === null || String(cell).trim() === '';

/** Corrects a date's rounding, and spells a time as a CSV file would. */
function mendCell(cell: unknown): unknown {
  if (!isDate(cell)) return cell;
  // Days in float64 can fall just short of a whole second, and the library rounds down.
  const time = cell.getTime() + Number((cell.getTime() + 1) % SECOND === 0);
  const calendar = CALENDARS.find(({ start, days }) => time >= start && time < start + days * DAY);
  if (!calendar) return new Date(time);
  const elapsed = time - calendar.start;
  const clock = new Date(elapsed).toJSON().slice(13, 23);
  const end = elapsed % MINUTE === 0 && elapsed < DAY ? 3 : elapsed % SECOND === 0 ? 6 : 10;
  return String(Math.floor(elapsed / HOUR)).padStart(2, '0') + clock.slice(0, end);
}

function chooseSheet(sheets: readonly Sheet[], wanted?: string | number): Sheet {
  const names = (some: readonly Sheet[]): string => listNames(some.map(({ sheet }) => sheet));
  if (wanted !== undefined) {
    const found = sheets.find(({ sheet }) => sheet === wanted) ?? sheets[Number(wanted) - 1];
    if (found) return found;
    throw new EnsembleError(
      'INVALID_OPTION',
      `Option sheet is ${show(wanted)}, but the sheets, which count from 1, are ${names(sheets)}.`,
    );
  }
  const filled = sheets.filter(({ data }) => data.some((row) => !row.every(isBlank)));
  if (filled.length === 1) return filled[0];
  if (filled.length === 0) throw new EmptyFile();
  throw withRemedies(
    new EnsembleError(
      'INVALID_OPTION',
      `Several sheets hold data: ${names(filled)}. Choose one with the sheet option.`,
    ),
    filled.map(({ sheet }) => ({ sheet })),
  );
}

function textOf(cell: unknown): string {
  const mended = mendCell(cell);
  return isDate(mended) ? mended.toJSON().replace('T00:00:00.000Z', '') : String(mended ?? '');
}

export async function* readXlsx(context: ReadContext): AsyncGenerator<Chunk> {
  const { file, options } = context;
  checkLimit('The workbook, which CSV could replace, has', file.size, 'bytes', MAX_BYTES);
  const { default: readWorkbook } = await import('read-excel-file/universal');
  const sheets: readonly Sheet[] = await readWorkbook(await file.slice(0), {
    trim: false,
    parseNumber: exactNumber,
  }).catch((error) => {
    throw unreadable(error, 'an .xlsx workbook without a password');
  });
  const { data } = chooseSheet(sheets, options.sheet);
  context.countsDays = true;
  const header = locateHeader(
    data.slice(0, LAYOUT_ROWS).map((row) => row.map(textOf)),
    context,
  );
  if (data.slice(0, header.at).some((row) => !row.every(isBlank)))
    context.notes.add(`The header is on line ${header.at + 1}. The text above it was skipped.`);
  const chosen = chooseColumns(header, `line ${header.at + 1}`, context);
  const positions = [...chosen.values()];
  const rows = [...data.keys()]
    .slice(header.at + Number(header.isInFile))
    .filter((row) => !data[row].every(isBlank));
  let first = 0;
  for (const chunk of chunksOf([...chosen.keys()], rows.length, (column, start, end) =>
    rows.slice(start, end).map((row) => mendCell(data[row][positions[column]] ?? null)),
  )) {
    yield { ...chunk, lineOf: (row) => rows[first + row] + 1 };
    first += chunk.rows;
    context.onProgress(first / rows.length);
  }
}
