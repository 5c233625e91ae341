import { randomUUID } from 'node:crypto';
import { open, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { EnsembleError } from '../core/errors.js';

/** A failed write names no file, or only the temporary one. The error keeps its `code`. */
export function namingFile(error: unknown, name: string): unknown {
  const { syscall } = Object(error) as NodeJS.ErrnoException;
  if (
    error instanceof Error &&
    ['open', 'write', 'fsync', 'close', 'rename'].includes(syscall ?? '')
  )
    error.message = `Cannot write ${name}: ${error.message}`;
  return error;
}

/** Writes a temporary file and renames it, so `path` holds either the old or the whole new file. */
export async function writeAtomically(
  path: string,
  contents: string | Uint8Array | Iterable<string | Uint8Array> | AsyncIterable<string>,
): Promise<void> {
  // A replaced file keeps its permissions, and a symbolic link stays a link.
  const existing = await stat(path).catch(() => undefined);
  if (existing && !existing.isFile())
    throw new EnsembleError('INVALID_OPTION', `${path} exists and is not a file.`);
  const target = existing ? await realpath(path) : path;
  const temporary = join(dirname(target), `.${randomUUID()}.tmp`);
  const file = await open(temporary, 'wx', existing?.mode).catch((error) => {
    throw namingFile(error, path);
  });
  try {
    try {
      if (existing) await file.chmod(existing.mode);
      await writeFile(file, contents);
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(temporary, target);
  } catch (error) {
    await rm(temporary, { force: true });
    throw namingFile(error, path);
  }
}
