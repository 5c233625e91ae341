// Notes for the user on names and categories that were matched, not found, or may be one and the same.
import { quoteName } from '../core/errors.js';
import { formatCount } from '../plot/format.js';
import type { Column } from './column.js';
import type { ReadContext } from './context.js';
import { groupBy, spellingKey } from './spelling.js';
import type { Table } from './types.js';

const GROUPS_SHOWN = 3;

export function describeMatches(columns: readonly Column[], context: ReadContext): string[] {
  return columns.flatMap(({ name, levels: { unseen, respelled } }) => {
    const expected = context.names.expectedOf.get(name) ?? name;
    const isByPosition = context.expected.areUnnamed && context.known(name);
    // An imported model may name only the categories that its splits test.
    const kind = context.known(name)?.lastIsOther ? 'that no split tests' : 'unseen in training';
    const column = `Column ${quoteName(name)}`;
    return [
      expected !== name && !isByPosition && `${column} is taken for ${quoteName(expected)}.`,
      respelled &&
        `${column} spells categories in another way than the model: ${quoteName(respelled.text)} is ` +
          `taken for ${quoteName(respelled.label)}.`,
      unseen.cells > 0 &&
        expected !== context.options.target &&
        `${column} has ${formatCount(unseen.cells, 'cell')} with a category ${kind}, ` +
          `such as ${unseen.examples.map(quoteName).join(', ')}.`,
    ].filter((note) => note !== false && note !== undefined);
  });
}

/** Returns a note for each of these columns that has categories which differ only in their spelling. */
export function describeAlikeCategories(table: Table, names: Iterable<string>): string[] {
  return [...names].flatMap((name) => {
    const groups = groupBy(table.spellings(name), (text) => spellingKey(text));
    const alike = [...groups.values()].filter((texts) => texts.length > 1);
    if (alike.length === 0) return [];
    const examples = alike.slice(0, GROUPS_SHOWN).map((texts) => texts.slice(0, 3).map(quoteName));
    const more = alike.length > GROUPS_SHOWN ? `, and ${alike.length - GROUPS_SHOWN} more` : '';
    const areApart = alike.some((texts) => new Set(texts.map((text) => text.trim())).size > 1);
    const outcome = areApart
      ? 'Unless only spaces differ, they are learned apart: correct the file if they are the same.'
      : 'The spaces are ignored.';
    return (
      `Column ${quoteName(name)} has categories that differ only in case, spaces or spelling: ` +
      `${examples.map((texts) => texts.join(' and ')).join('; ')}${more}. ${outcome}`
    );
  });
}
