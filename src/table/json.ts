// Reads a JSON array of records, or JSON Lines. The first non-blank character tells them apart.
import { invalidData, messageOf, show } from '../core/errors.js';
import { isRecord } from '../core/options.js';
import type { ReadContext } from './context.js';
import { exactNumber } from './number-text.js';
import { readLines, readText } from './text.js';
import type { Chunk } from './types.js';

type Row = Record<string, unknown>;

const FORMS = 'A JSON table is an array of records, or has one record on each line.';

/** A whole number that `JSON.parse` may round, or digits in a text that look like one. */
const LONG_INTEGER = /[:,[]\s*-?\d{16,}\s*[,\]}]/;

interface Parser {
  write(text: string): void;
  end(): void;
}

/** Returns a maker of streaming parsers that keep long whole numbers exact, as bigints. */
async function loadParser(): Promise<(path: string, onValue: (value: unknown) => void) => Parser> {
  const { Tokenizer, TokenParser } = await import('@streamparser/json');
  class ExactTokenizer extends Tokenizer {
    protected override parseNumber(text: string): number {
      return exactNumber(text) as number;
    }
  }
  return (path, onValue) => {
    const tokens = new ExactTokenizer();
    const parser = new TokenParser({ paths: [path], keepStack: false });
    tokens.onToken = (token) => parser.write(token);
    parser.onValue = ({ value }) => onValue(value);
    return {
      write: (text) => tokens.write(text),
      end() {
        tokens.end();
        if (!parser.isEnded) parser.end();
      },
    };
  };
}

/** Describes a syntax error, with advice for NaN and Infinity, which Python writes by default. */
function describeError(error: unknown): string {
  const message = messageOf(error).replace(/\s+/g, ' ');
  const isNotFinite = /^Unexpected (?:token )?["']?[NI]\b/.test(message);
  return isNotFinite ? 'JSON has no NaN or Infinity, so write null' : message;
}

/** Gathers records into chunks, finding columns as they appear. */
class Records {
  private readonly names: string[] = [];
  private rows: Row[] = [];
  private lines: number[] = [];
  count = 0;

  constructor(private readonly context: ReadContext) {}

  add(value: unknown, line?: number): void {
    this.count++;
    if (!isRecord(value)) {
      const place = line ? `Line ${line}` : `Row ${this.count}`;
      const error = invalidData(`${place} is ${show(value)}. ${FORMS}`);
      this.context.rejectRow(place.toLowerCase(), error);
      return;
    }
    const added = Object.keys(value).filter((name) => !this.context.seen.has(name));
    if (added.length > 0) {
      for (const [at, isWanted] of this.context.choose(added).entries())
        if (isWanted) this.names.push(added[at]);
    }
    this.rows.push(value);
    if (line) this.lines.push(line);
  }

  take(): Chunk {
    const { rows, lines, names } = this;
    this.rows = [];
    this.lines = [];
    return {
      rows: rows.length,
      names,
      lineOf: lines.length > 0 ? (row) => lines[row] : undefined,
      cells(column) {
        const name = names[column];
        // A name such as `constructor` must not read the property that every object inherits.
        if (!(name in Object.prototype)) return rows.map((row) => row[name]);
        return rows.map((row) => (Object.hasOwn(row, name) ? row[name] : null));
      },
    };
  }
}

async function* readArray(context: ReadContext, records: Records): AsyncGenerator<Chunk> {
  let values: unknown[] = [];
  const parser = (await loadParser())('$.*', (value) => values.push(value));
  const feed = (step: () => void): void => {
    try {
      step();
    } catch (error) {
      const row = records.count + values.length + 1;
      throw invalidData(
        `The JSON is invalid or cut short at row ${row} (${describeError(error)}).`,
      );
    }
  };
  for await (const text of readText(context)) {
    feed(() => parser.write(text));
    for (const value of values) records.add(value);
    values = [];
    yield records.take();
  }
  feed(() => parser.end());
}

async function* readRecordLines(context: ReadContext, records: Records): AsyncGenerator<Chunk> {
  let line = 0;
  let createParser: Awaited<ReturnType<typeof loadParser>> | undefined;
  for await (const text of readLines(context)) {
    for (const json of text.slice(0, -1).split('\n')) {
      line++;
      if (json.trim() === '') continue;
      let value: unknown;
      try {
        value = JSON.parse(json);
      } catch (error) {
        const message = `Line ${line} is not a whole JSON record (${describeError(error)}). ${FORMS}`;
        context.rejectRow(`line ${line}`, invalidData(message));
        continue;
      }
      if (LONG_INTEGER.test(json)) {
        createParser ??= await loadParser();
        createParser('$', (exact) => {
          value = exact;
        }).write(json);
      }
      records.add(value, line);
    }
    yield records.take();
  }
}

async function startsWithArray(context: ReadContext): Promise<boolean> {
  for await (const text of readText(context)) {
    if (text.trim() !== '') return text.trimStart().startsWith('[');
  }
  return false;
}

export async function* readJson(context: ReadContext): AsyncGenerator<Chunk> {
  const records = new Records(context);
  context.hasOptionalNames = true;
  const read = (await startsWithArray(context)) ? readArray : readRecordLines;
  yield* read(context, records);
  if (records.count > 0) context.checkNames();
}
