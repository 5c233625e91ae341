// Opens a table file on a disk. `src/table` does the reading.

import { type BigIntStats, createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import type { Cluster } from '../../core/cluster.js';
import { invalidData, rethrowFrom } from '../../core/errors.js';
import { checkAlike, together } from '../../core/gather.js';
import { checkOptions } from '../../core/options.js';
import { EmptyFile, PIECE_BYTES, type TableFile } from '../../table/file.js';
import { isJson } from '../../table/formats.js';
import { parseFile, peekFile } from '../../table/open.js';
import { OPEN_RULES } from '../../table/options.js';
import { parseParts } from '../../table/parts.js';
import type { OpenOptions, Table } from '../../table/types.js';
import { describePaths, findFiles, type Paths, shareOut } from './find-files.js';
import { SpillingStore } from './spilling-store.js';

const NO_NAMES = { names: [], areAll: false };

const describeVersion = ({ size, mtimeNs, ino }: BigIntStats): string =>
  `${size} ${mtimeNs} ${ino}`;

/** Returns a text that changes whenever a file is written to, replaced, added or removed. */
export async function versionOf(paths: Paths): Promise<string> {
  const found = await Promise.all(
    (await findFiles(paths)).map((path) => stat(path, { bigint: true })),
  );
  return found.map(describeVersion).join();
}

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

/** Opens several files as one table, or on a cluster this rank's share of them. */
async function openParts(
  paths: Paths,
  found: readonly string[],
  options: OpenOptions,
  cluster?: Cluster,
): Promise<Table> {
  const opened = await Promise.all(found.map((path) => openFile(path).catch(rethrowFrom(path))));
  const all = opened.map(({ file }) => file);
  const version = opened.map((each) => each.version).join();
  if (cluster) {
    const sizes = Object.fromEntries(all.map(({ name, size }) => [`the size of ${name}`, size]));
    checkAlike(cluster, { ...sizes, ...options, signal: undefined, like: options.like?.features });
  }
  const files = cluster ? await shareOut(all, cluster) : all;
  const table = await parseParts(files, options, () => new SpillingStore(files.length), cluster);
  const path = describePaths(paths);
  if (version === (await versionOf(paths).catch(() => undefined)))
    return { ...table, origin: { ...table.origin, path, version, isShare: Boolean(cluster) } };
  await table.close();
  throw invalidData(
    `In ${path}: The files changed while they were being read. Try again once they are complete.`,
  );
}

export function openTable(
  paths: Paths,
  options: OpenOptions = {},
  cluster?: Cluster,
): Promise<Table> {
  return together(cluster, async () => {
    const checked = checkOptions('a table', OPEN_RULES, options);
    const found = await findFiles(paths);
    return cluster || found.length > 1
      ? openParts(paths, found, checked, cluster)
      : openOne(found[0], checked);
  });
}

function openOne(path: string, checked: OpenOptions): Promise<Table> {
  const read = async (file: TableFile, version: string): Promise<Table> => {
    const table = await parseFile(file, checked, () => new SpillingStore());
    return { ...table, origin: { ...table.origin, path, version } };
  };
  return readUnchanged(path, read, (table) => table.close());
}

/** Reads the column names from the start of the first file that has any. `areAll` is false if later JSON may add more. */
export async function peekNames(paths: Paths, options: OpenOptions): ReturnType<typeof peekFile> {
  const found = await findFiles(paths);
  const checked = checkOptions('a table', OPEN_RULES, options);
  const peek = async (path: string): ReturnType<typeof peekFile> => {
    const { file } = await openFile(path);
    if (found.length === 1) return peekFile(file, checked);
    if (file.size === 0) return NO_NAMES;
    const { names } = await peekFile(file, checked).catch((error) => {
      if (error instanceof EmptyFile) return NO_NAMES;
      throw error;
    });
    return { names, areAll: !isJson(path) };
  };
  for (const path of found) {
    const peeked = await peek(path).catch(rethrowFrom(path));
    if (peeked.names.length > 0) return peeked;
  }
  return NO_NAMES;
}
