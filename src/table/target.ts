// The rules for the column to predict: whether it can be one, and which task it calls for.
import { invalidData, quoteName, show } from '../core/errors.js';
import { MAX_CLASSES } from '../core/limits.js';
import type { Task } from '../data/types.js';
import { formatCount } from '../plot/format.js';
import { isMostlyUnique } from './leave-out.js';
import type { ColumnSummary } from './types.js';

type InferredTask = Exclude<Task, 'ranking'>;

export interface TaskChoice<Chosen extends Task = Task> {
  readonly task: Chosen;
  /** Why this task was chosen. Printed after the word "since". */
  readonly reason: string;
}

/** Whole numbers are classes if there are at most this many, each in several rows. */
const MAX_NUMBERED_CLASSES = 10;
const MIN_ROWS_PER_CLASS = 3;

/** Throws if no task could predict the column. */
export function checkHasTargets({ name, type, missing }: ColumnSummary, rows: number): void {
  if (missing === rows) throw invalidData(`No row has a value in column ${show(name)}.`);
  if (type === 'date')
    throw invalidData(
      `Column ${show(name)} holds dates, and a target must be a number or a class.`,
    );
}

export function inferTask(target: ColumnSummary, rows: number): TaskChoice<InferredTask> {
  const { type, whole, distinct = Infinity } = target;
  const holds = (task: InferredTask, what: string): TaskChoice<InferredTask> => ({
    task,
    reason: `${quoteName(target.name)} holds ${what}`,
  });
  if (type === 'category') return holds('classification', formatCount(distinct, 'label'));
  if (!whole) return holds('regression', 'fractions');
  const most = Math.min(MAX_NUMBERED_CLASSES, (rows - target.missing) / MIN_ROWS_PER_CLASS);
  return distinct <= Math.max(most, 2)
    ? holds('classification', `only ${distinct} distinct whole numbers`)
    : holds('regression', 'many distinct numbers');
}

export function checkTarget(target: ColumnSummary, task: Task, rows: number): void {
  const { type, distinct = 0, examples } = target;
  const name = show(target.name);
  if (distinct === 1)
    throw invalidData(
      `Column ${name} is ${show(examples[0])} in every row, so there is nothing to learn.`,
    );
  if (type !== 'category') return;
  if (task !== 'classification')
    throw invalidData(
      `The target of ${task} is a number, but column ${name} holds text such as ${show(examples[0])}.`,
    );
  if (distinct <= MAX_CLASSES && !isMostlyUnique(target, rows)) return;
  throw invalidData(
    `Column ${name} holds ${formatCount(distinct, 'distinct label')} in ${formatCount(rows, 'row')}, ` +
      `such as ${show(examples[0])}: too many to be classes.`,
  );
}
