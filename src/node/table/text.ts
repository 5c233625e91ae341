import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { EnsembleError, invalidData } from '../../core/errors.js';
import type { ReadContext } from './types.js';
import { unreadable } from './unreadable.js';

/** A piece this small is freed with its cells in V8's young generation, so the heap stays small. */
const PIECE_BYTES = 120 * 1024;
export const MAX_ROW_LENGTH = 2 ** 24;

async function* readBytes({ path, onProgress }: ReadContext): AsyncGenerator<Buffer> {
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

/** Returns a decoder that drops a byte order mark (BOM) and throws on invalid UTF-8. */
function utf8Decoder(stream: boolean): (bytes: Uint8Array) => string {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  return (bytes) => {
    try {
      // UTF-16 text with no BOM can be valid UTF-8, but its zero bytes reveal it.
      if (!bytes.includes(0)) return decoder.decode(bytes, { stream });
    } catch {}
    throw invalidData(
      'The file is not UTF-8 text, or holds NUL bytes. If it is in another encoding, such as UTF-16 or Windows-1252, ' +
        'or is a workbook, save it as "CSV UTF-8". Other formats are known by their endings: ' +
        '.gz, .parquet and .arrow.',
    );
  };
}

/** Yields the file's text in pieces that may end anywhere. */
export async function* readText(context: ReadContext): AsyncGenerator<string> {
  const decode = utf8Decoder(true);
  for await (const piece of readBytes(context)) yield decode(piece);
}

/** Yields the file's text in pieces of whole lines, with every line ending changed to \n. */
export async function* readLines(context: ReadContext): AsyncGenerator<string> {
  // Whole lines need no streaming decoder, which is several times slower.
  const decode = utf8Decoder(false);
  const join = (parts: Buffer[]): string => {
    const text = decode(Buffer.concat(parts));
    return text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
  };
  let rest: Buffer[] = [];
  for await (const piece of readBytes(context)) {
    // A \r at the very end may be the first half of \r\n.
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
