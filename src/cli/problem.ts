// The task and the feature columns that the flags of `train` ask for.

import { invalidData, quoteName, show } from '../core/errors.js';
import { holdsNumbers } from '../data/choose-derived.js';
import type { Task } from '../data/types.js';
import { describePossibleIds, reasonToLeaveOut } from '../table/leave-out.js';
import { describeAlikeCategories } from '../table/remarks.js';
import type { TaskChoice } from '../table/target.js';
import type { Table } from '../table/types.js';
import type { FeatureColumns } from './examples.js';
import type { ReadingFlags, Roles } from './flags.js';
import { type Notes, roleColumns } from './open-data.js';
import { shellQuote } from './wording.js';

export interface ProblemFlags extends Roles, ReadingFlags {
  readonly task?: Task;
  readonly loss?: string;
  readonly derive?: string;
  readonly model?: string;
}

/** The task, if the flags alone settle it. */
export function statedTask({ task, group, loss }: ProblemFlags): TaskChoice | undefined {
  if (task) return { task, reason: '--task says so' };
  if (group !== undefined) return { task: 'ranking', reason: '--group is given' };
  if (loss === undefined) return undefined;
  const isLogLoss = /^log[-_]?loss$/i.test(loss);
  return { task: isLogLoss ? 'classification' : 'regression', reason: `--loss is ${loss}` };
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
        `Left out column ${quoteName(name)}: ${reason}. To use it, pass --types ${shellQuote(`${name.replaceAll(',', '\\,')}=${type}`)}.`,
      );
  }
  for (const note of describeAlikeCategories(table, [...features.keys(), flags.target]))
    notes.add(note);
  const unasked = [...features.keys()].filter(
    (name) => !asked.includes(name) && name !== flags.time,
  );
  for (const note of describePossibleIds(table, unasked)) notes.add(note);
  if (features.size > 0) return features;
  throw invalidData(`The file has no column to predict ${show(flags.target)} from.`);
}
