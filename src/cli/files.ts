// Checks input and output paths, and writes results.

import { once } from 'node:events';
import { constants, type Stats } from 'node:fs';
import { access, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { findFiles } from '../node/table/find-files.js';
import { writeAtomically } from '../node/write-atomically.js';
import { writeOutput } from './terminal.js';
import { invalidOption } from './wording.js';

const statOf = (path: string): Promise<Stats | undefined> => stat(path).catch(() => undefined);

async function checkWritable(flag: string, path: string, existing?: Stats): Promise<string> {
  const refuse = (why: string): never => {
    throw invalidOption(`Cannot write ${flag} ${path}: ${why}.`);
  };
  if (existing ? !existing.isFile() : /(^|[/\\])$/.test(path)) refuse('it is not a file');
  if (!(await statOf(dirname(path)))?.isDirectory()) refuse(`there is no folder ${dirname(path)}`);
  const real = existing
    ? await realpath(path)
    : join(await realpath(dirname(path)), basename(path));
  for (const each of existing ? [real, dirname(real)] : [dirname(real)])
    await access(each, constants.W_OK).catch(() => refuse(`${each} is read-only`));
  return real;
}

/**
 * Checks that the inputs exist, and that each output is writable and is neither an input nor
 * another output. `outputs` maps a flag to its path.
 */
export async function checkFiles(
  inputs: readonly string[],
  outputs: Readonly<Record<string, string | undefined>>,
): Promise<void> {
  const read: Stats[] = [];
  for (const path of (await Promise.all(inputs.map(findFiles))).flat()) {
    const found = await statOf(path);
    if (!found) throw invalidOption(`There is no file ${path}.`);
    if (found.isDirectory()) throw invalidOption(`${path} is a folder, not a file.`);
    read.push(found);
  }
  const written = new Map<string, string>();
  for (const [flag, path] of Object.entries(outputs)) {
    if (path === undefined) continue;
    const existing = await statOf(path);
    if (read.some(({ dev, ino }) => dev === existing?.dev && ino === existing.ino))
      throw invalidOption(`${flag} ${path} would overwrite an input. Give it another name.`);
    const real = await checkWritable(flag, path, existing);
    if (written.has(real))
      throw invalidOption(`${written.get(real)} and ${flag} are both ${path}.`);
    written.set(real, flag);
  }
}

/** Writes atomically to the file `out`, or else to standard output with backpressure. */
export async function writeText(pieces: AsyncIterable<string>, out?: string): Promise<void> {
  if (out !== undefined) return writeAtomically(out, pieces);
  for await (const piece of pieces) if (!writeOutput(piece)) await once(process.stdout, 'drain');
}
