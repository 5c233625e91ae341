import { EnsembleError, invalidData, messageOf } from '../core/errors.js';

/** Wraps a parser's error as `INVALID_DATA`. System errors and `EnsembleError`s stay as they are. */
export function unreadable(error: unknown, format: string): unknown {
  if (error instanceof EnsembleError || (error instanceof Error && 'syscall' in error))
    return error;
  return new EnsembleError(
    'INVALID_DATA',
    `The file is damaged, cut short or not ${format}: ${messageOf(error)}`,
    { cause: error },
  );
}

export function refuseWorkbook(): never {
  throw invalidData('Of workbooks, only .xlsx is read. Save this one as .xlsx or as "CSV UTF-8".');
}
