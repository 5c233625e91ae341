import { invalidData, show } from '../core/errors.js';
import { isCodeBelow } from './category-codes.js';
import { toScalar } from './cells.js';
import type { SourceColumn } from './source.js';
import type { Feature, Matrix } from './types.js';

/** Throws for the first cell that is not missing, and that `coded` holds as none of its categories. */
export function checkCategoriesAreKnown(
  features: readonly Feature[],
  columns: readonly SourceColumn[],
  { data, shape: [rows, width] }: Matrix,
): void {
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < features.length; column++) {
      const { name, categories } = features[column];
      if (!categories || isCodeBelow(data[row * width + column], categories.length)) continue;
      const cell = columns[column].read(row);
      if (Number.isNaN(toScalar(cell))) continue;
      throw invalidData(
        `Row ${row} of column ${show(name)} holds ${show(cell)}, a category unseen in training.`,
      );
    }
  }
}
