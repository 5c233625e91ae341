import { EnsembleError, invalidData, show } from '../core/errors.js';
import { checkLimit, MAX_CLASSES } from '../core/limits.js';
import { compareLabels } from './cells.js';
import { inputRow, type RowSelection } from './rows.js';
import {
  type AnyTarget,
  type ClassTarget,
  isClassTarget,
  type NumericTarget,
} from './target-kinds.js';
import type { Label, Task } from './types.js';
import { readLabel, readNumber, type Values } from './values.js';

export * from './target-kinds.js';

/** Half-star ratings are classes, but more fractional labels than this imply a regression target. */
const MAX_FRACTIONAL_CLASSES = 32;
/** More numeric labels than this also imply a regression target, if most of them occur once. */
const MAX_RARE_CLASSES = { whole: 100, fractional: 10 };

const isFraction = (label: Label): boolean => typeof label === 'number' && !Number.isInteger(label);

function looksLikeQuantity(finding: string): EnsembleError {
  return invalidData(
    `y has ${finding}, so it looks like a quantity. To predict one, use a regressor; if these are ` +
      'classes, pass them as strings.',
  );
}

export function readClasses(y: Values, rows: RowSelection): ClassTarget {
  const firstSeen = new Map<Label, number>();
  let fractional = false;
  const addClass = (label: Label): number => {
    fractional ||= isFraction(label);
    if (fractional && firstSeen.size >= MAX_FRACTIONAL_CLASSES)
      throw looksLikeQuantity(
        `over ${MAX_FRACTIONAL_CLASSES} distinct labels, such as ${show(label)}`,
      );
    if (firstSeen.size >= MAX_CLASSES) {
      throw new EnsembleError(
        'LIMIT_EXCEEDED',
        `y has over ${MAX_CLASSES} classes, such as ${show(label)}. To predict a quantity, use a regressor.`,
      );
    }
    return firstSeen.set(label, firstSeen.size).size - 1;
  };
  // Every column of a one-hot y is a class, even one that no row has.
  const width = y.width ?? 1;
  if (width > 1) for (let column = 0; column < width; column++) addClass(column);

  const labels = new Int32Array(rows.count);
  for (let position = 0; position < rows.count; position++) {
    const label = readLabel(y, inputRow(rows, position));
    labels[position] = firstSeen.get(label) ?? addClass(label);
  }
  const classes = [...firstSeen.keys()].sort(compareLabels);
  const rank = Array.from(firstSeen.keys(), (label) => classes.indexOf(label));
  for (let position = 0; position < rows.count; position++) {
    labels[position] = rank[labels[position]];
  }
  return { classes, labels };
}

/**
 * Throws if the labels look like a regression target. Call it only on all of a fit's rows, since in
 * a sample many real classes may have a single row.
 */
export function checkAreClasses({ classes, labels }: ClassTarget): void {
  const most = MAX_RARE_CLASSES[classes.some(isFraction) ? 'fractional' : 'whole'];
  if (classes.length <= most || classes.some((label) => typeof label !== 'number')) return;
  const counts = new Int32Array(classes.length);
  for (let row = 0; row < labels.length; row++) counts[labels[row]]++;
  const singletons = counts.filter((count) => count === 1).length;
  if (singletons > classes.length / 2)
    throw looksLikeQuantity(
      `${classes.length} distinct numbers, of which ${singletons} occur once`,
    );
}

export function readNumbers(y: Values, rows: RowSelection): NumericTarget {
  checkLimit('y has', y.width ?? 1, 'columns', MAX_CLASSES);
  const columns = Array.from({ length: y.width ?? 1 }, (_, column) => {
    const values = new Float64Array(rows.count);
    for (let position = 0; position < rows.count; position++) {
      values[position] = readNumber(y, inputRow(rows, position), column);
    }
    return values;
  });
  return { columns, multiOutput: y.width !== undefined };
}

/** Returns each row's query index. Queries are numbered in order of first appearance. */
export function readQueries(group: Values, rows: RowSelection): Int32Array {
  const known = new Map<Label, number>();
  return new Int32Array(rows.count).map((_, position) => {
    const id = readLabel(group, inputRow(rows, position));
    return known.get(id) ?? known.set(id, known.size).size - 1;
  });
}

/** Renumbers the labels by an existing model's classes, or checks the number of outputs against it. */
export function alignTarget<Target extends AnyTarget>(
  target: Target,
  rows: RowSelection,
  model: { readonly classes?: readonly Label[]; readonly width: number },
): Target {
  const { classes = [], width } = model;
  if (!isClassTarget(target)) {
    if (target.columns.length === width) return target;
    throw invalidData(`y has ${target.columns.length} columns, but the model has ${width}.`);
  }
  const modelIndex = target.classes.map((label) => classes.indexOf(label));
  const labels = target.labels.map((label, position) => {
    if (modelIndex[label] >= 0) return modelIndex[label];
    throw invalidData(
      `Row ${inputRow(rows, position)} of y is ${show(target.classes[label])}, which is not one of the model's classes.`,
    );
  });
  return { ...target, classes, labels };
}

export function taskOf(target: AnyTarget): Task {
  return isClassTarget(target) ? 'classification' : target.queries ? 'ranking' : 'regression';
}
