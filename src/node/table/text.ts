import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { EnsembleError, invalidData } from '../../core/errors.js';
import { unreadable } from './faults.js';
import type { Reading } from './types.js';

/** Small enough that a piece and its cells die young, which keeps the heap small. */
const PIECE_BYTES = 120 * 1024;
export const MAX_ROW_LENGTH = 2 ** 24;

async function* readBytes({ path, onProgress }: Reading): AsyncGenerator<Buffer> {
  const { size } = await stat(path);
  const file = createReadStream(path, { highWaterMark: PIECE_BYTES });
  // An error in either stream surfaces in the loop below.
  const bytes: Readable = /\.gz$/i.test(path)
    ? pipeline(file, createGunzip({ chunkSize: PIECE_BYTES }), () => {})
    : file;
  try {
    for await (const piece of bytes) {
      yield piece;
      onProgress(file.bytesRead / size);
    }
  } catch (error) {
    // zlib's errors have codes such as Z_BUF_ERROR.
    throw /^Z_/.test(Object(error).code) ? unreadable(error, 'gzip') : error;
  }
}

/** Drops a BOM. */
function utf8Decoder(stream: boolean): (bytes: Uint8Array) => string {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  return (bytes) => {
    try {
      // UTF-16 with no BOM is valid UTF-8, half of it zeros.
      if (!bytes.includes(0)) return decoder.decode(bytes, { stream });
    } catch {}
    throw invalidData(
      'The file is not UTF-8 text, or holds NUL bytes. If it is in another encoding, such as UTF-16 or Windows-1252, ' +
        'or is a workbook, save it as "CSV UTF-8". Other formats are known by their endings: ' +
        '.gz, .parquet and .arrow.',
    );
  };
}

/** The file's text, in pieces. */
export async function* readText(reading: Reading): AsyncGenerator<string> {
  const decode = utf8Decoder(true);
  for await (const piece of readBytes(reading)) yield decode(piece);
}

/** The file's text in pieces of whole lines, each ended by \n whatever ended it in the file. */
export async function* readLines(reading: Reading): AsyncGenerator<string> {
  // Whole lines need no streaming decoder, which is several times slower.
  const decode = utf8Decoder(false);
  const join = (parts: Buffer[]): string => {
    const text = decode(Buffer.concat(parts));
    return text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
  };
  let rest: Buffer[] = [];
  for await (const piece of readBytes(reading)) {
    // A \r at the very end may be half of a pair.
    const end = piece.lastIndexOf('\n') + 1 || piece.subarray(0, -1).lastIndexOf('\r') + 1;
    if (end > 0) {
      yield join([...rest, piece.subarray(0, end)]);
      rest = [];
    }
    if (end < piece.length) rest.push(piece.subarray(end));
    if (rest.reduce((sum, { length }) => sum + length, 0) > MAX_ROW_LENGTH) {
      throw new EnsembleError(
        'LIMIT_EXCEEDED',
        `The file has a line of over ${MAX_ROW_LENGTH} bytes, which is the limit.`,
      );
    }
  }
  if (rest.length > 0) yield join([...rest, Buffer.from('\n')]);
}
