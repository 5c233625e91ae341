import { EnsembleError, messageOf } from '../../core/errors.js';

/** A library's complaint about a file, as this library's error. The system's own pass through. */
export function unreadable(error: unknown, format: string): unknown {
  if (error instanceof EnsembleError || (error instanceof Error && 'syscall' in error))
    return error;
  return new EnsembleError(
    'INVALID_DATA',
    `The file is damaged, cut short or not ${format}: ${messageOf(error)}`,
    { cause: error },
  );
}
