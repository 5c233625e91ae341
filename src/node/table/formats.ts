import { readArrow } from './arrow.js';
import { readCsv } from './csv.js';
import { readJson } from './json.js';
import { readParquet } from './parquet.js';
import type { Chunk, Reading } from './types.js';

/** A file's ending gives its format. Any other is delimited text, such as .csv, .tsv or .txt. */
export function readChunks(reading: Reading): AsyncIterable<Chunk> {
  const { path } = reading;
  if (/\.(?:parquet|pq)$/i.test(path)) return readParquet(reading);
  if (/\.(?:arrows?|feather|ipc)$/i.test(path)) return readArrow(reading);
  if (/\.(?:jsonl?|ndjson)(?:\.gz)?$/i.test(path)) return readJson(reading);
  return readCsv(reading);
}
