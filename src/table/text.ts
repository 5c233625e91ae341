import { EnsembleError, invalidData, show } from '../core/errors.js';
import type { ReadContext } from './context.js';
import { withRemedies } from './remedies.js';
import { refuseWorkbook, unreadable } from './unreadable.js';

export const MAX_ROW_LENGTH = 2 ** 24;

async function* readBytes({ file, onProgress }: ReadContext): AsyncGenerator<Uint8Array> {
  const isGzipped = /\.(?:gz|gzip)$/i.test(file.name);
  try {
    yield* file.pieces(isGzipped, onProgress);
  } catch (error) {
    throw isGzipped ? unreadable(error, 'gzip') : error;
  }
}

function notText(encoding: string, name: string): EnsembleError {
  // Many programs save delimited text under this ending, so only a file that is not text is a workbook.
  if (/\.xls$/i.test(name)) refuseWorkbook();
  return withRemedies(
    invalidData(
      `The file is not ${encoding.toUpperCase()} text, or holds NUL bytes. Name its encoding with the ` +
        'encoding option, such as "windows-1252" or "utf-16le", or save it as "CSV UTF-8". Other ' +
        'formats are known by their endings: .gz, .xlsx, .parquet and .arrow.',
    ),
    ['windows-1252', 'utf-16le']
      .filter((other) => other !== encoding)
      .map((other) => ({ encoding: other })),
  );
}

/** Yields the file's text in pieces that may end anywhere. */
export async function* readText(context: ReadContext): AsyncGenerator<string> {
  // Node's own decoder takes windows-1252 for Latin-1, and so loses the euro sign.
  const { TextDecoder, getBOMEncoding, normalizeEncoding } = await import(
    '@exodus/bytes/encoding.js'
  );
  const { encoding = 'utf-8' } = context.options;
  if ((normalizeEncoding(encoding) ?? 'replacement') === 'replacement') {
    throw new EnsembleError(
      'INVALID_OPTION',
      `Option encoding must be a WHATWG label, such as "windows-1252"; received ${show(encoding)}.`,
    );
  }
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  const decode = (bytes: Uint8Array, stream: boolean): string => {
    decoder ??= new TextDecoder(getBOMEncoding(bytes) ?? encoding, { fatal: true });
    let text: string;
    try {
      text = decoder.decode(bytes, { stream });
    } catch {
      throw notText(decoder.encoding, context.file.name);
    }
    if (text.includes('\0')) throw notText(decoder.encoding, context.file.name);
    return text;
  };
  for await (const piece of readBytes(context)) yield decode(piece, true);
  yield decode(new Uint8Array(), false);
}

const withNewlines = (text: string): string =>
  text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;

/** Yields the file's text in pieces of whole lines, with every line ending changed to \n. */
export async function* readLines(context: ReadContext): AsyncGenerator<string> {
  let rest = '';
  for await (const piece of readText(context)) {
    // A \r at the very end may be the first half of \r\n.
    const end = piece.lastIndexOf('\n') + 1 || piece.slice(0, -1).lastIndexOf('\r') + 1;
    if (end > 0) {
      yield withNewlines(rest + piece.slice(0, end));
      rest = '';
    }
    rest += piece.slice(end);
    if (rest.length > MAX_ROW_LENGTH) {
      throw new EnsembleError(
        'LIMIT_EXCEEDED',
        `The file has a line of over ${MAX_ROW_LENGTH} characters, which is the limit.`,
      );
    }
  }
  if (rest !== '') yield withNewlines(`${rest}\n`);
}
