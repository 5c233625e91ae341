// Writes rows of results as CSV or as a JSON array.
import Papa from 'papaparse';
import { show } from '../core/errors.js';
import type { Cell } from '../data/types.js';
import { writeText } from './files.js';
import { interruptible } from './interrupt.js';
import { type Advance, withProgress } from './terminal.js';
import { invalidOption } from './wording.js';

/** Cells that a spreadsheet would run as formulas, and so get a leading `'`. Numbers do not. */
const FORMULA = /^(?![+-](\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$)(\s*[=+\-@]|[\t\r])/i;

function csv(rows: Cell[][]): string {
  return `${Papa.unparse(rows, { newline: '\n', escapeFormulae: FORMULA })}\n`;
}

async function* textOf(
  header: string[],
  batches: AsyncIterable<Cell[][]>,
  json?: boolean,
): AsyncGenerator<string> {
  // The header waits for the first rows, so that a command that fails at once writes nothing.
  let opening = json ? '[\n' : csv([header]);
  const keys = header.map((name) => JSON.stringify(name));
  const record = (row: Cell[]): string =>
    `{${row.map((cell, at) => `${keys[at]}:${JSON.stringify(cell)}`).join(',')}}`;
  let separator = '';
  for await (const rows of batches) {
    yield opening + (json ? separator + rows.map(record).join(',\n') : csv(rows));
    [opening, separator] = ['', ',\n'];
  }
  yield opening + (json ? '\n]\n' : '');
}

/** `batches` gives rows with a cell for each name in `header`. */
export async function writeRecords(
  header: string[],
  batches: (advance: Advance, signal?: AbortSignal) => AsyncIterable<Cell[][]>,
  { out, json }: { readonly out?: string; readonly json?: boolean },
): Promise<void> {
  const repeated = header.find((name, at) => header.indexOf(name) !== at);
  if (repeated !== undefined)
    throw invalidOption(`The output would have two columns called ${show(repeated)}.`);
  const write = (advance: Advance, signal?: AbortSignal): Promise<void> =>
    writeText(textOf(header, batches(advance, signal), json), out);
  // A file is written interruptibly, so that Ctrl-C removes the temporary file. Rows that go to a
  // terminal get no progress bar, which would be drawn among them.
  if (out !== undefined)
    await interruptible((signal) => withProgress('Writing', (advance) => write(advance, signal)));
  else if (process.stdout.isTTY) await write(() => {});
  else await withProgress('Writing', (advance) => write(advance));
}
