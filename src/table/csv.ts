import type { ParseResult } from 'papaparse';
import { invalidData, show } from '../core/errors.js';
import type { ReadContext } from './context.js';
import { findDelimiter, type Row, usedLength } from './csv-layout.js';
import { chooseColumns, LAYOUT_ROWS, locateHeader } from './header.js';
import { NumberScanner } from './plain-numbers.js';
import { MAX_ROW_LENGTH, readLines } from './text.js';
import type { Chunk } from './types.js';

type PapaParse = typeof import('papaparse');

/** Excel's first line that names the delimiter. Saving it again adds quotes or empty cells. */
const DELIMITER_LINE = /^"?sep=(.)"?[,;\t| ]*(?=\n)/i;

/** Removes spaces before an opening quote, as in `1, "a, b"`, or Papa Parse would keep the quote. */
function unpadQuotes(text: string, delimiter: string): string {
  if (delimiter === ' ' || !text.includes(' "')) return text;
  const escaped = `\\u${delimiter.charCodeAt(0).toString(16).padStart(4, '0')}`;
  // Each quoted cell is matched whole, so that its contents are not changed.
  const quoted = new RegExp(`(^|[\\n${escaped}]) *("[^"]*(?:""[^"]*)*"?)`, 'g');
  return text.replace(quoted, '$1$2');
}

function split(papa: PapaParse, text: string, delimiter: string, preview = 0): ParseResult<Row> {
  return papa.parse<string[]>(unpadQuotes(text, delimiter), { delimiter, newline: '\n', preview });
}

function linesIn(row: Row): number {
  let lines = 1;
  for (const cell of row) {
    for (let at = cell.indexOf('\n'); at >= 0; at = cell.indexOf('\n', at + 1)) lines++;
  }
  return lines;
}

function skipLines(text: string, count: number): string {
  let at = 0;
  for (let line = 0; line < count; line++) at = text.indexOf('\n', at) + 1;
  return text.slice(at);
}

/** Finds the header in the start of a file, and then turns each piece of text into a chunk. */
class CsvParser {
  /** Text not yet parsed: the first rows, or the start of a row whose quoted cell is still open. */
  rest: string;
  /** The line number, from 1, at which `rest` starts. */
  private line: number;
  private readonly delimiter: string;
  private readonly header: Row;
  private readonly names: string[];
  /** For each of `names`, the index of its cell in a row. */
  private readonly positions: number[];
  private readonly scanner: NumberScanner;
  private rowLength?: number;

  constructor(
    private readonly papa: PapaParse,
    text: string,
    private readonly context: ReadContext,
  ) {
    const { options, notes, expected } = context;
    const start = text.replace(DELIMITER_LINE, '');
    const firstRows = (delimiter: string): Row[] => split(papa, start, delimiter, LAYOUT_ROWS).data;
    const hasHeader = options.header === undefined && !expected.reading?.header;
    this.delimiter =
      options.delimiter ??
      DELIMITER_LINE.exec(text)?.[1] ??
      findDelimiter(firstRows, hasHeader, expected.reading?.delimiter);
    if (this.delimiter !== ',') notes.add(`The delimiter is ${show(this.delimiter)}.`);
    context.delimiter = this.delimiter;
    const rows = firstRows(this.delimiter);
    const header = locateHeader(rows, context);
    const { at } = header;
    this.line = rows.slice(0, at).reduce((sum, row) => sum + linesIn(row), 1);
    if (rows.slice(0, at).some(usedLength))
      notes.add(`The header is on line ${this.line}. The text above it was skipped.`);
    const [fault] = split(papa, start, this.delimiter, at + 1).errors;
    if (fault?.row === at) throw this.badQuotes();
    const chosen = chooseColumns(header, `line ${this.line}`, context);
    this.header = header.cells;
    this.names = [...chosen.keys()];
    this.positions = [...chosen.values()];
    if (header.isInFile) this.line += linesIn(rows[at]);
    this.rest = skipLines(start, this.line - 1);
    this.scanner = new NumberScanner(this.header.length, this.delimiter);
  }

  badQuotes(): Error {
    return invalidData(
      `A quoted cell in the row at line ${this.line} is not closed properly. End it with a quote, ` +
        'and double any quote inside it.',
    );
  }

  /** A row may have more or fewer trailing blanks than the header, if the first row does too. */
  private hasRightLength(row: Row): boolean {
    const { header } = this;
    const fits = row.length >= usedLength(header) && usedLength(row) <= header.length;
    if (fits) this.rowLength ??= row.length;
    if (row.length === header.length || (fits && row.length === this.rowLength)) return true;
    const fix =
      row.length > header.length
        ? `Put quotes around any cell that holds ${show(this.delimiter)}`
        : `It ends before column ${show(header[row.length])}. Complete or remove the line`;
    const error = invalidData(
      `The row at line ${this.line} has ${row.length} ${row.length === 1 ? 'cell' : 'cells'}, but the ` +
        `header has ${header.length}. ${fix}, or set the delimiter option if that is wrong.`,
    );
    this.context.rejectRow(`line ${this.line}`, error);
    return false;
  }

  /** Parses `rest` followed by `more`, which must be whole lines. */
  take(more: string): Chunk {
    const text = this.rest + more;
    const { names, positions, scanner, line } = this;
    this.rest = '';
    const rows = text.includes('"') ? 0 : scanner.scan(text);
    if (rows === 0) return this.parse(text);
    this.line += rows;
    this.rowLength ??= this.header.length;
    let data: Row[] | undefined;
    return {
      rows,
      names,
      lineOf: (row) => line + row,
      plain: (column) => scanner.column(positions[column]),
      cells: (column) => {
        data ??= split(this.papa, text, this.delimiter).data.slice(0, rows);
        return data.map((row) => row[positions[column]]);
      },
    };
  }

  private parse(text: string): Chunk {
    const { data, errors } = split(this.papa, text, this.delimiter);
    const [fault] = errors;
    const hasQuotes = text.includes('"');
    const firstLine = this.line;
    const rows: Row[] = [];
    const lines: number[] = [];
    // The last parsed row follows the final newline, so it is empty or has an open quote.
    for (const row of data.slice(0, fault ? fault.row : -1)) {
      if (usedLength(row) > 0 && this.hasRightLength(row)) {
        rows.push(row);
        lines.push(this.line);
      }
      this.line += hasQuotes ? linesIn(row) : 1;
    }
    if (fault) this.rest = skipLines(text, this.line - firstLine);
    if (fault?.code === 'InvalidQuotes' || this.rest.length > MAX_ROW_LENGTH)
      throw this.badQuotes();
    return {
      rows: rows.length,
      names: this.names,
      lineOf: (row) => lines[row],
      cells: (column) => rows.map((row) => row[this.positions[column]] ?? ''),
    };
  }
}

/** Layout detection waits for 24 lines, which are enough for a title, a header and some rows. */
const LAYOUT_LINES = /^(?:[^\n]*\n){24}/;

export async function* readCsv(context: ReadContext): AsyncGenerator<Chunk> {
  const { default: papa } = await import('papaparse');
  let start = '';
  let parser: CsvParser | undefined;
  for await (const text of readLines(context)) {
    if (parser) {
      yield parser.take(text);
      continue;
    }
    start += text;
    if (start.length < MAX_ROW_LENGTH && !LAYOUT_LINES.test(start)) continue;
    parser = new CsvParser(papa, start, context);
  }
  parser ??= new CsvParser(papa, start, context);
  yield parser.take('');
  if (parser.rest !== '') throw parser.badQuotes();
}
