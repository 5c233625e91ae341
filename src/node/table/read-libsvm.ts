import { checkOptions } from '../../core/options.js';
import type { SparseRows } from '../../data/types.js';
import { ReadContext } from '../../table/context.js';
import { gatherLibsvm } from '../../table/libsvm.js';
import { TABLE_RULES } from '../../table/options.js';
import type { TableOptions } from '../../table/types.js';
import { checkPath } from '../check-path.js';
import { readUnchanged } from './open-table.js';

/**
 * Reads a LIBSVM file, which may be gzipped, as sparse rows. A column's number is its index as written.
 *
 * @param path The file to read.
 * @param options `like` gives `x` a model's number of columns, and leaves out any later ones.
 * @returns The rows, their labels and, if the file has them, their query ids.
 * @example
 * ```js
 * const { writeFile } = await import('node:fs/promises');
 * await writeFile('words.svm', '1 3:0.5 70:1\n0 2:1\n');
 * const words = await readLibsvm('words.svm');
 * await new GradientBoostingClassifier().fit(words.x, words.y);
 * ```
 */
export async function readLibsvm(
  path: string,
  options: Pick<TableOptions, 'like' | 'signal'> = {},
): Promise<{ x: SparseRows; y: Float64Array; group?: string[] }> {
  checkPath('readLibsvm', path);
  const { like, signal } = TABLE_RULES;
  const checked = checkOptions('readLibsvm', { like, signal }, options);
  return readUnchanged(path, (file) => gatherLibsvm(new ReadContext(file, checked)));
}
