// docs/errors.md lists these. Each is checked before the memory that it guards is allocated.
import { EnsembleError } from './errors.js';

/** Row numbers are int32, and an engine may keep two for each row. */
export const MAX_ROWS = 2 ** 30;
/** Kernels pack a feature's index into 16 bits. */
export const MAX_FEATURES = 65_535;
/** Also the most outputs of a regressor. */
export const MAX_CLASSES = 4096;
/** In one column. They live on the JavaScript heap, which four times as many could fill. */
export const MAX_CATEGORIES = 2 ** 22;
/** Members of a bag, and settings of a search: each is listed before the first is fitted. */
export const MAX_MEMBERS = 1_000_000;

/** `subject` completes "… 12 `unit`". */
export function checkLimit(subject: string, count: number, unit: string, limit: number): void {
  if (count <= limit) return;
  throw new EnsembleError(
    'LIMIT_EXCEEDED',
    `${subject} ${count} ${unit}, but the limit is ${limit}.`,
  );
}
