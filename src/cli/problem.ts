// Infers the task and the feature columns of a table, for `train`.

import { invalidData, show } from '../core/errors.js';
import { MAX_CLASSES } from '../core/limits.js';
import { holdsNumbers } from '../data/choose-derived.js';
import type { Task } from '../data/types.js';
import { formatCount } from '../plot/format.js';
import { isMostlyUnique, reasonToLeaveOut } from '../table/leave-out.js';
import { describeAlikeCategories } from '../table/remarks.js';
import type { ColumnSummary, Table } from '../table/types.js';
import type { FeatureColumns } from './examples.js';
import type { ReadingFlags, Roles } from './flags.js';
import { type Notes, roleColumns } from './open-data.js';

export interface ProblemFlags extends Roles, ReadingFlags {
  readonly task?: Task;
  readonly loss?: string;
  readonly derive?: string;
  readonly model?: string;
}

interface TaskChoice {
  readonly task: Task;
  /** Why this task was chosen. Printed after the word "since". */
  readonly reason: string;
}

/** Whole numbers are classes if there are at most this many, each in several rows. */
const MAX_NUMBERED_CLASSES = 10;
const MIN_ROWS_PER_CLASS = 3;

/** The task, if the flags alone settle it. */
export function statedTask({ task, group, loss }: ProblemFlags): TaskChoice | undefined {
  if (task) return { task, reason: '--task says so' };
  if (group !== undefined) return { task: 'ranking', reason: '--group is given' };
  if (loss === undefined) return undefined;
  const isLogLoss = /^log[-_]?loss$/i.test(loss);
  return { task: isLogLoss ? 'classification' : 'regression', reason: `--loss is ${loss}` };
}

export function inferTask(target: ColumnSummary, rows: number): TaskChoice {
  const { type, whole, distinct = Infinity } = target;
  const holds = (task: Task, what: string): TaskChoice => ({
    task,
    reason: `${show(target.name)} holds ${what}`,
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

export function chooseFeatures(table: Table, flags: ProblemFlags, notes: Notes): FeatureColumns {
  const roles = roleColumns(flags);
  const asked = [...(flags.columns ?? []), ...Object.keys(flags.types ?? {})];
  const features = new Map<string, string>();
  for (const column of table.schema) {
    const { name, type } = column;
    const isLeftOut = flags.drop?.includes(name) || flags.columns?.includes(name) === false;
    if (roles.includes(name) || (name === flags.time && isLeftOut)) continue;
    // Texts such as 74 bhp are all different without being ids.
    const isDerived =
      (flags.derive ?? flags.model) === 'auto' &&
      type === 'category' &&
      holdsNumbers(column.examples);
    const reason = !asked.includes(name) && !isDerived && reasonToLeaveOut(column, table);
    if (!reason) features.set(name, name);
    else
      notes.add(
        `Left out column ${show(name)}: ${reason}. To use it, pass --types ${show(`${name}=${type}`)}.`,
      );
  }
  for (const note of describeAlikeCategories(table, [...features.keys(), flags.target]))
    notes.add(note);
  if (features.size > 0) return features;
  throw invalidData(`The file has no column to predict ${show(flags.target)} from.`);
}
