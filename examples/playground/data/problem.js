// From a table and a target to training rows and held-out rows.
import { trainTestSplit } from 'tfjs-ensemble';

const MIN_ROWS = 8;
const MAX_CLASSES = 32;
/** Whole numbers with no more distinct values than this are taken for labels. */
const FEW_VALUES = 10;

const present = (cells) => cells.filter((cell) => cell !== null);
const isText = (cells) => cells.some((cell) => typeof cell === 'string');
const distinct = (cells) => new Set(present(cells)).size;

export function inferTask(cells) {
  const isLabels = present(cells).every(Number.isInteger) && distinct(cells) <= FEW_VALUES;
  return isText(cells) || isLabels ? 'classification' : 'regression';
}

/** Empty columns, and text that is new in most rows, such as names, teach a model nothing. */
function isUsable(cells) {
  const values = distinct(cells);
  return values > 0 && !(isText(cells) && values > Math.max(FEW_VALUES, cells.length / 2));
}

function checkTarget(name, y, task) {
  const refuse = (reason) => {
    throw new Error(`“${name}” ${reason}.`);
  };
  const values = distinct(y);
  if (y.length < MIN_ROWS) refuse(`has ${y.length} values, and at least ${MIN_ROWS} are needed`);
  if (values < 2) refuse('is the same in every row, so there is nothing to predict');
  if (task === 'regression' && isText(y)) refuse('holds text, so it needs classification');
  if (task === 'classification' && values > MAX_CLASSES)
    refuse(`has ${values} different values, and this page shows at most ${MAX_CLASSES} classes`);
}

export function makeProblem(table, target, task) {
  const labels = table.get(target);
  const y = present(labels);
  checkTarget(target, y, task);
  const others = [...table]
    .filter(([name]) => name !== target)
    .map(([name, cells]) => [name, cells.filter((_, row) => labels[row] !== null)]);
  const features = others.filter(([, cells]) => isUsable(cells));
  if (features.length === 0) throw new Error(`No other column can help to predict “${target}”.`);

  const x = { columns: Object.fromEntries(features) };
  const named = (columns) => columns.map(([name]) => name);
  return {
    task,
    target,
    /** Numbers first, since they make the better axes. */
    features: named(features.toSorted(([, a], [, b]) => isText(a) - isText(b))),
    unused: named(others.filter((column) => !features.includes(column))),
    unlabelled: labels.length - y.length,
    ...trainTestSplit(x, y, { stratify: task === 'classification' }),
  };
}
