// The table of columns, in which the visitor can change a type or leave a column out.
import { range } from 'd3-array';
import { byId, html, on, setText, tableRow } from './dom.js';
import { formatCell, formatCount, quote } from './format.js';

/** Columns to a page. Thousands of menus at once would freeze the tab. */
const PAGE = 50;
const TYPES = { number: 'Number', date: 'Date', category: 'Category' };
const LEFT_OUT = 'out';

let rowsOfPage;

/** `choices` maps a name to whether the visitor wants the column. The library decides the others. */
export const isUsed = ({ name, leaveOut }, choices) => choices.get(name) ?? !leaveOut;

function typeMenu({ name, type }, isShownUsed, isTarget, onChange) {
  const options = Object.entries(isTarget ? TYPES : { ...TYPES, [LEFT_OUT]: 'Leave out' });
  const menu = html(
    'select',
    { 'aria-label': `Type of ${name}` },
    ...options.map(([value, label]) => new Option(label, value)),
  );
  menu.value = isShownUsed ? type : LEFT_OUT;
  menu.addEventListener('change', () =>
    onChange(name, menu.value === LEFT_OUT ? undefined : menu.value),
  );
  return menu;
}

function describe({ type, examples, missing }) {
  const cells = examples
    .slice(0, 3)
    .map((cell) => formatCell(type === 'date' ? new Date(cell) : cell));
  return [cells.join(' · '), missing > 0 && `(${missing} missing)`].filter(Boolean).join(' ');
}

/** `onChange(name, type)` gets no type for a column that is to be left out. */
export function showColumns({ schema, notes }, { target, choices, reading }, onChange) {
  const rowOf = (column) => {
    const { name, leaveOut } = column;
    const isTarget = name === target;
    const used = isTarget || isUsed(column, choices);
    // After a refusal, the menu shows the type that was asked for, so that it can be changed back.
    const type = Object.hasOwn(reading.types, name) ? reading.types[name] : column.type;
    const caution = leaveOut && `${used ? 'Used as you asked, but' : 'Left out:'} ${leaveOut}.`;
    const remark = isTarget ? `The target${leaveOut ? `, but ${leaveOut}` : ''}.` : caution;
    const cells = html(
      'span',
      {},
      ...(remark ? [html('b', {}, remark), ' '] : []),
      describe(column),
    );
    return tableRow(name, typeMenu({ name, type }, used, isTarget, onChange), cells);
  };
  rowsOfPage = (page) => schema.slice(page * PAGE, (page + 1) * PAGE).map(rowOf);

  const pages = range(0, schema.length, PAGE).map(
    (first) => new Option(`Columns ${first + 1} to ${Math.min(first + PAGE, schema.length)}`),
  );
  const page = Math.max(0, Math.min(byId('column-page').selectedIndex, pages.length - 1));
  byId('column-page').replaceChildren(...pages);
  Object.assign(byId('column-page'), { selectedIndex: page, hidden: pages.length < 2 });
  showPage();

  const unread = reading.drop.map((name) => `Column ${quote(name)} is not read.`);
  const remarks = [...unread, ...notes].slice(0, PAGE);
  byId('notes').replaceChildren(...remarks.map((note) => html('li', {}, note)));
  const leftOut = schema.filter((column) => column.name !== target && !isUsed(column, choices));
  const count = formatCount(schema.length, 'column');
  setText(
    'column-count',
    leftOut.length > 0 ? `${count}, ${leftOut.length} left out.` : `${count}.`,
  );
  byId('columns-card').hidden = false;
}

export function clearColumns() {
  byId('columns-card').hidden = true;
  for (const id of ['columns', 'notes']) byId(id).replaceChildren();
}

function showPage() {
  const focused = document.activeElement.getAttribute('aria-label');
  byId('columns').replaceChildren(...rowsOfPage(byId('column-page').selectedIndex));
  for (const menu of byId('columns').querySelectorAll('select'))
    if (menu.getAttribute('aria-label') === focused) menu.focus();
}

on('column-page', 'change', showPage);
