// From a file to training rows and held-out rows. The rules for both are the library's.
import { trainTestSplit } from 'tfjs-ensemble';
import { parseTable, takeTarget } from 'tfjs-ensemble/table';
import { withDerived } from '../../../src/data/choose-derived.ts';
import { SAMPLES } from '../samples.js';
import { formatCount } from '../view/format.js';

/** What a tab has the memory for, and a menu the room. */
const LIMITS = { megabytes: 50, columns: 2000 };
const HELD_OUT_SHARE = 0.2;
const MIN_ROWS = 10;
/** How many columns to try as another target, and how many of them to offer. */
const SUGGESTIONS = { tried: 50, offered: 4 };

let last;

function beyondLimit(what) {
  return new Error(`This page takes at most ${what}. The command line takes larger files.`);
}

/** `source` is a sample's `{ index }`, or has a `file` too. The last table read is kept. */
export async function openTable({ index, file }, reading) {
  const key = JSON.stringify([index, reading]);
  if (last?.key === key) return last.table;
  if (file?.size > LIMITS.megabytes * 1e6) throw beyondLimit(`${LIMITS.megabytes} MB`);
  const table = await parseTable(file ?? (await SAMPLES[index].load()), reading);
  if (table.schema.length > LIMITS.columns)
    throw beyondLimit(formatCount(LIMITS.columns, 'column'));
  last = { key, table };
  return table;
}

/** Whether deriving features would turn this category column into dates, as it does ISO text. */
function wouldBecomeDates({ name, type }, columns) {
  if (type !== 'category') return false;
  const categories = [...new Set(columns[name])].filter((cell) => cell !== null);
  return withDerived([{ name, type, categories }], () => [])[0].type === 'date';
}

export function poseProblem(table, { target, task: chosenTask, features }) {
  const { x, y, task, reason } = takeTarget(table, target, { task: chosenTask, features });
  if (y.length < MIN_ROWS) {
    const rows = formatCount(y.length, 'row');
    throw new Error(`Column "${target}" has ${rows} with a value, and ${MIN_ROWS} are needed.`);
  }
  const stratify = task === 'classification';
  if (stratify && new Set(y).size > y.length * (1 - HELD_OUT_SHARE))
    throw new Error(`Column "${target}" has too few rows of each class to hold any out.`);
  const used = table.schema.filter(({ name }) => Object.hasOwn(x.columns, name));
  return {
    task,
    reason,
    target,
    unit: table.schema.find(({ name }) => name === target).unit,
    features: used,
    datesAsCategory: used.find((column) => wouldBecomeDates(column, x.columns))?.name,
    unlabelled: table.columns[target].length - y.length,
    ...trainTestSplit(x, y, { testSize: HELD_OUT_SHARE, stratify }),
  };
}

/** All of a problem but its rows, for the page. */
export function describeProblem({ xTrain, xTest, yTrain, yTest, ...facts }) {
  return { ...facts, trainRows: yTrain.length, testRows: yTest.length };
}

/** A few other columns that would work as the target, the last first. */
export function suggestTargets(table, { target, features }) {
  const found = [];
  for (const name of features.slice(-SUGGESTIONS.tried).reverse()) {
    if (name === target || found.length === SUGGESTIONS.offered) continue;
    try {
      poseProblem(table, { target: name, features });
      found.push(name);
    } catch {
      // This column is no better.
    }
  }
  return found;
}

/** The held-out rows with these numbers, as the model takes them. */
export function heldOutRows({ xTest }, rows) {
  const picked = Object.entries(xTest.columns).map(([name, cells]) => [
    name,
    rows.map((row) => cells[row]),
  ]);
  return { columns: Object.fromEntries(picked) };
}
