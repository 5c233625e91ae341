// Turns a path, a glob or a list of them into files, and shares those out among the ranks of a cluster.
import { existsSync } from 'node:fs';
import { isAbsolute, normalize } from 'node:path';
import type { Cluster } from '../../core/cluster.js';
import { EnsembleError, rethrowFrom } from '../../core/errors.js';
import { sum } from '../../core/math.js';
import type { TableFile } from '../../table/file.js';
import { isParquet } from '../../table/formats.js';
import { countGroupRows } from '../../table/parquet.js';

/** A path, a glob such as `part-*.csv`, or a list of them. */
export type Paths = string | readonly string[];

export const describePaths = (paths: Paths): string => [paths].flat().join(', ');

async function expand(path: string): Promise<string[]> {
  // A name such as sales[1].csv is itself, if there is such a file.
  if (existsSync(path) || !/[*?[{]/.test(path)) return [path];
  const { glob } = await import('tinyglobby');
  const found = await glob(path, { absolute: isAbsolute(path), expandDirectories: false });
  if (found.length > 0) return found;
  throw new EnsembleError('INVALID_OPTION', `No file matches ${path}.`);
}

/** Returns each file once, in sorted order. */
export async function findFiles(paths: Paths): Promise<string[]> {
  const found = (await Promise.all([paths].flat().map(expand))).flat();
  return found.length === 1 ? found : [...new Set(found.map(normalize))].sort();
}

/** Gives each rank a run of files or of Parquet row groups, of about equal bytes, and returns this rank's. */
export async function shareOut(
  files: readonly TableFile[],
  { rank, size }: Cluster,
): Promise<TableFile[]> {
  const total = sum(files.map((file) => file.size)) || 1;
  const own: TableFile[] = [];
  let before = 0;
  for (const file of files) {
    const counts =
      isParquet(file.name) && file.size > 0
        ? await countGroupRows(file).catch(rethrowFrom(file.name))
        : [];
    const rows = sum(counts);
    const groups = (rows > 0 ? counts : [1]).flatMap((count, group) => {
      const bytes = (file.size * count) / (rows || 1);
      before += bytes;
      return Math.min(Math.floor(((before - bytes / 2) / total) * size), size - 1) === rank
        ? [group]
        : [];
    });
    if (groups.length > 0)
      own.push(groups.length < counts.length && rows > 0 ? { ...file, rowGroups: groups } : file);
  }
  return own;
}
