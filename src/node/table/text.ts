import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { EnsembleError } from '../../core/errors.js';
import { invalid, unreadable } from './faults.js';
import type { Reading } from './types.js';

/** Small enough that a piece and its cells die young, which keeps the heap small. */
const PIECE_BYTES = 96 * 1024;
export const MAX_ROW_LENGTH = 2 ** 24;

/** The file's text in pieces, with no BOM. */
export async function* readText({ path, onProgress }: Reading): AsyncGenerator<string> {
  const { size } = await stat(path);
  const file = createReadStream(path, { highWaterMark: PIECE_BYTES });
  // An error in either stream surfaces in the loop below.
  const bytes: Readable = /\.gz$/i.test(path)
    ? pipeline(file, createGunzip({ chunkSize: PIECE_BYTES }), () => {})
    : file;
  const decoder = new TextDecoder('utf-8', { fatal: true });
  try {
    for await (const piece of bytes) {
      yield decoder.decode(piece, { stream: true });
      onProgress(file.bytesRead / size);
    }
    decoder.decode();
  } catch (error) {
    if (Object(error).code !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw unreadable(error, 'gzip');
    throw invalid(
      'The file is not UTF-8 text. If it is in another encoding, such as UTF-16 or Windows-1252, ' +
        'or is a workbook, save it as "CSV UTF-8". Other formats are known by their endings: ' +
        '.gz, .parquet and .arrow.',
    );
  }
}

/** The file's text in pieces of whole lines, each ended by \n whatever ended it in the file. */
export async function* readLines(reading: Reading): AsyncGenerator<string> {
  const unify = (text: string): string =>
    text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
  let rest = '';
  for await (const piece of readText(reading)) {
    // A \r at the very end may be half of a pair.
    const end = piece.lastIndexOf('\n') + 1 || piece.slice(0, -1).lastIndexOf('\r') + 1;
    if (end > 0) yield unify([rest, piece.slice(0, end)].join(''));
    rest = end > 0 ? piece.slice(end) : rest + piece;
    if (rest.length > MAX_ROW_LENGTH) {
      throw new EnsembleError(
        'LIMIT_EXCEEDED',
        `The file has a line of over ${MAX_ROW_LENGTH} characters, which is the limit.`,
      );
    }
  }
  if (rest !== '') yield unify(`${rest}\n`);
}
