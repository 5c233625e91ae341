import { readCsv } from './csv.js';
import type { Chunk, Reading } from './types.js';

export function readChunks(reading: Reading): AsyncIterable<Chunk> {
  return readCsv(reading);
}
