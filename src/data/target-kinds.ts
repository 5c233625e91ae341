// The kinds of target. They are apart from their readers, which a page that only predicts does not need.
import type { Label } from './types.js';

/** Stands for y in a fit that has none. It is read as zeros. */
export const NO_TARGET = Symbol('no target');

/** What a fit is told of each row besides its target. */
export interface RowContext {
  /** [rows] indices of groups, which every split keeps whole. A ranker's are its queries. */
  readonly groups?: Int32Array;
  /** [rows] Every split validates on later rows. */
  readonly times?: Float64Array;
  /** [1 or raw outputs][rows] what boosting adds to the raw outputs. */
  readonly offsets?: readonly Float64Array[];
}

export interface ClassTarget extends RowContext {
  readonly classes: readonly Label[];
  /** [rows] indices into `classes`. */
  readonly labels: Int32Array;
}

export interface NumericTarget extends RowContext {
  /** Whether the columns are a ranker's relevance, whose groups become `queries`. */
  readonly isRelevance?: boolean;
  /** [outputs][rows] */
  readonly columns: readonly Float64Array[];
  /** Whether y was 2-D, so that predictions are too. */
  readonly multiOutput: boolean;
  /** [rows] each row's query index. Only a ranking target has it. */
  readonly queries?: Int32Array;
}

export type AnyTarget = ClassTarget | NumericTarget;

export function isClassTarget(target: AnyTarget): target is ClassTarget {
  return 'classes' in target;
}

/** The number of columns in a prediction of the target. */
export function targetWidth(target: AnyTarget): number {
  return isClassTarget(target) ? target.classes.length : target.columns.length;
}
