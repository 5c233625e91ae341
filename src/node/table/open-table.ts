// Opens a table file on a disk. `src/table` does the reading.
import { type BigIntStats, createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { invalidData, rethrowFrom } from '../../core/errors.js';
import { checkOptions } from '../../core/options.js';
import { PIECE_BYTES, type TableFile } from '../../table/file.js';
import { parseFile, peekFile } from '../../table/open.js';
import { OPEN_RULES } from '../../table/options.js';
import type { OpenOptions, Table } from '../../table/types.js';
import { SpillingStore } from './spilling-store.js';

const describeVersion = ({ size, mtimeNs, ino }: BigIntStats): string =>
  `${size} ${mtimeNs} ${ino}`;

/** Returns a text that changes whenever the file is written to or replaced. */
export const versionOf = async (path: string): Promise<string> =>
  describeVersion(await stat(path, { bigint: true }));

function fileAt(path: string, size: number): TableFile {
  return {
    name: path,
    size,
    async slice(start, end = size) {
      const bytes = new Uint8Array(Math.max(Math.min(end, size) - start, 0));
      if (bytes.length === 0) return bytes.buffer;
      let filled = 0;
      const range = { start, end: start + bytes.length - 1, highWaterMark: 2 ** 20 };
      for await (const piece of createReadStream(path, range)) {
        bytes.set(piece, filled);
        filled += piece.length;
      }
      return bytes.buffer;
    },
    async *pieces(gunzip, onProgress) {
      const file = createReadStream(path, { highWaterMark: PIECE_BYTES });
      // An error in either stream surfaces in the loop below.
      const bytes = gunzip
        ? pipeline(file, createGunzip({ chunkSize: PIECE_BYTES }), () => {})
        : file;
      for await (const piece of bytes) {
        yield piece;
        onProgress(file.bytesRead / size);
      }
    },
  };
}

async function openFile(path: string): Promise<{ file: TableFile; version: string }> {
  const found = await stat(path, { bigint: true });
  if (found.isFile())
    return { file: fileAt(path, Number(found.size)), version: describeVersion(found) };
  throw invalidData(
    'This is a folder or a pipe, but a table must be a file that can be read twice.',
  );
}

async function readUnchanged(path: string, options: OpenOptions): Promise<Table> {
  const { file, version } = await openFile(path);
  let table: Table | undefined;
  const checkUnchanged = async (): Promise<void> => {
    if (version === (await versionOf(path).catch(() => undefined))) return;
    await table?.close();
    throw invalidData('The file changed while it was being read. Try again once it is complete.');
  };
  try {
    table = await parseFile(file, options, () => new SpillingStore());
    return { ...table, origin: { ...table.origin, path, version } };
  } finally {
    // A change is also the true cause of whatever fault the reader met.
    await checkUnchanged();
  }
}

export async function openTable(path: string, options: OpenOptions = {}): Promise<Table> {
  return readUnchanged(path, checkOptions('a table', OPEN_RULES, options)).catch(rethrowFrom(path));
}

/** Reads the column names from the start of a file. `areAll` is false if later JSON may add more. */
export async function peekNames(path: string, options: OpenOptions): ReturnType<typeof peekFile> {
  const checked = checkOptions('a table', OPEN_RULES, options);
  return openFile(path)
    .then(({ file }) => peekFile(file, checked))
    .catch(rethrowFrom(path));
}
