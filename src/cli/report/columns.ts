// The sections on the file's columns: those that were read, and those that were left out.
import { format, formatCount, formatValue } from '../../plot/format.js';
import { shorten } from '../../plot/shorten.js';
import { type Content, element } from '../../plot/svg.js';
import { reasonToLeaveOut } from '../../table/leave-out.js';
import type { ColumnSummary } from '../../table/types.js';
import { section, styled, table, tag } from './markup.js';
import type { Report } from './report.js';

/** The most pixels for an example of a category. */
const EXAMPLE_WIDTH = 320;
/** A table of more columns than this starts folded. */
const MAX_UNFOLDED = 30;

const foldIfLong = (columns: number, card: Content): Content =>
  columns > MAX_UNFOLDED
    ? tag('details', tag('summary', formatCount(columns, 'column')), card)
    : card;

function rolesOf({ data: { target, weight, group, time } }: Report, name: string): string[] {
  const roles = Object.entries({ target, weight, group, time });
  return roles.filter(([, column]) => column === name).map(([role]) => role);
}

function whyLeftOut({ command, flags, data }: Report, name: string): string {
  if (flags.drop?.includes(name)) return '--drop names it';
  if (command === 'evaluate') return 'the model has no such feature';
  if (flags.columns?.includes(name) === false) return '--columns does not name it';
  const column = data.table.schema.find((each) => each.name === name);
  // The reader itself skips only columns that the file gives no name.
  return (
    (column && reasonToLeaveOut(column, data.table)) ??
    'it has no name, and is an index or is empty'
  );
}

function valuesOf({ name, type, min, max, distinct = 0, examples }: ColumnSummary): string {
  if (type !== 'category') {
    if (min === undefined || max === undefined || min > max) return '';
    const [low, high] = [min, max].map((value) => formatValue({ name, type }, value));
    return min === max ? `only ${low}` : `${low} to ${high}`;
  }
  const texts = examples.map(String);
  const shown = texts.map((text) => shorten(text, EXAMPLE_WIDTH, texts));
  const more = distinct > shown.length ? ', …' : '';
  return `${formatCount(distinct, 'category', 'categories')}: ${shown.join(', ')}${more}`;
}

function schemaTable(report: Report, columns: readonly ColumnSummary[]): Content {
  const rows = columns.map((column) => {
    const { name, type, missing } = column;
    const roles = rolesOf(report, name).map((role) => styled('span', 'role', role));
    return tag(
      'tr',
      element('th', { scope: 'row' }, tag('bdi', name), roles),
      tag('td', type),
      styled('td', missing > 0 ? 'count' : 'count muted', format(',')(missing)),
      styled('td', 'values', valuesOf(column)),
    );
  });
  const head = [
    tag('th', 'Column'),
    tag('th', 'Type'),
    styled('th', 'count', 'Missing'),
    tag('th', 'Values'),
  ];
  return styled('table', 'schema', tag('thead', tag('tr', head)), tag('tbody', rows));
}

export function columnSections(report: Report): Content {
  const { header, flags, data } = report;
  const { schema } = data.table;
  const features = new Set(data.features.values());
  const hasRole = (name: string): boolean => rolesOf(report, name).length > 0;
  // The header of a JSON file is only its first records' names.
  const names = new Set([...header, ...schema.map(({ name }) => name), ...(flags.drop ?? [])]);
  const leftOut = [...names]
    .filter((name) => !features.has(name) && (!hasRole(name) || name === data.time))
    .map((name) => [name || '(no name)', whyLeftOut(report, name)]);
  const used = schema.filter(({ name }) => features.has(name) || hasRole(name));
  return [
    section(
      'Columns left out',
      leftOut.length > 0
        ? foldIfLong(
            leftOut.length,
            styled('div', 'card left-out', table([['Column', 'Why'], ...leftOut])),
          )
        : tag('p', 'None.'),
    ),
    section(
      'Columns used',
      foldIfLong(used.length, styled('div', 'card', schemaTable(report, used))),
    ),
  ];
}
