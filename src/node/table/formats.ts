import { readArrow } from './arrow.js';
import { readCsv } from './csv.js';
import { readJson } from './json.js';
import { readParquet } from './parquet.js';
import type { Chunk, ReadContext } from './types.js';

/** Picks a reader by the file's ending. An unknown ending means delimited text, such as CSV. */
export function readChunks(context: ReadContext): AsyncIterable<Chunk> {
  const { path } = context;
  if (/\.(?:parquet|pq)$/i.test(path)) return readParquet(context);
  if (/\.(?:arrows?|feather|ipc)$/i.test(path)) return readArrow(context);
  if (/\.(?:jsonl?|ndjson)(?:\.gz)?$/i.test(path)) return readJson(context);
  return readCsv(context);
}
