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

/** Runs `read`, and throws if the file changed meanwhile. Errors name the file. */
export function readUnchanged<Result extends object>(
  path: string,
  read: (file: TableFile, version: string) => Promise<Result>,
  discard?: (result: Result) => unknown,
): Promise<Result> {
  const run = async (): Promise<Result> => {
    const { file, version } = await openFile(path);
    const [outcome] = await Promise.allSettled([read(file, version)]);
    // A change is also the true cause of whatever fault the reader met.
    if (version !== (await versionOf(path).catch(() => undefined))) {
      if (outcome.status === 'fulfilled') await discard?.(outcome.value);
      throw invalidData('The file changed while it was being read. Try again once it is complete.');
    }
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  };
  return run().catch(rethrowFrom(path));
}

export async function openTable(path: string, options: OpenOptions = {}): Promise<Table> {
  const checked = checkOptions('a table', OPEN_RULES, options);
  const read = async (file: TableFile, version: string): Promise<Table> => {
    const table = await parseFile(file, checked, () => new SpillingStore());
    return { ...table, origin: { ...table.origin, path, version } };
  };
  return readUnchanged(path, read, (table) => table.close());
}

/** Reads the column names from the start of a file. `areAll` is false if later JSON may add more. */
export async function peekNames(path: string, options: OpenOptions): ReturnType<typeof peekFile> {
  const checked = checkOptions('a table', OPEN_RULES, options);
  return openFile(path)
    .then(({ file }) => peekFile(file, checked))
    .catch(rethrowFrom(path));
}
