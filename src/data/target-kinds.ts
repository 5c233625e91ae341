// The kinds of target. They are apart from their readers, which a page that only predicts does not need.
import type { Label } from './types.js';

export interface ClassTarget {
  readonly classes: readonly Label[];
  /** [rows] indices into `classes`. */
  readonly labels: Int32Array;
}

export interface NumericTarget {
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
