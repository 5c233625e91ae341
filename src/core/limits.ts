// Size limits, which docs/errors.md lists. Each is checked before the memory is allocated.
import { EnsembleError } from './errors.js';

/** Row numbers are int32, and an engine may keep two entries for each row. */
export const MAX_ROWS = 2 ** 30;
/** Kernels pack a feature's index into 16 bits. */
export const MAX_FEATURES = 65_535;
/** Sparse rows are not packed so, but a model still lists every feature. */
export const MAX_SPARSE_FEATURES = 2 ** 21;
/** The most cells of sparse rows that are made dense, for a use that needs them so. */
export const MAX_DENSE_CELLS = 2 ** 27;
/** The most classes of a classifier, and also the most outputs of a regressor. */
export const MAX_CLASSES = 4096;
/** The most categories in one column. Four times as many could fill the JavaScript heap. */
export const MAX_CATEGORIES = 2 ** 22;
/** The most members of a bagged ensemble or trials of a search, which are all listed up front. */
export const MAX_MEMBERS = 1_000_000;

/** Throws "`subject` `count` `unit`, but the limit is `limit`." if `count` is over the limit. */
export function checkLimit(subject: string, count: number, unit: string, limit: number): void {
  if (count <= limit) return;
  throw new EnsembleError(
    'LIMIT_EXCEEDED',
    `${subject} ${count} ${unit}, but the limit is ${limit}.`,
  );
}
