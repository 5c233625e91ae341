import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import {
  GradientBoostingClassifier,
  GradientBoostingRegressor,
  RandomForestClassifier,
} from 'tfjs-ensemble';

export const here = (path) => fileURLToPath(new URL(path, import.meta.url));
/** With the peers installed. */
export const PYTHON = join(process.env.PEERS ?? here('../.tools/peers'), 'bin/python');

export function createModel({ classes, trees, leaves }, options) {
  // Soft votes, as in scikit-learn, so that the losses compare.
  if (!leaves)
    return new RandomForestClassifier({ nEstimators: trees, voting: 'soft', ...options });
  const Model = classes ? GradientBoostingClassifier : GradientBoostingRegressor;
  return new Model({ nEstimators: trees, maxLeaves: leaves, ...options });
}

export async function timed(work) {
  const start = performance.now();
  const result = await work();
  return { seconds: (performance.now() - start) / 1000, result };
}

/** Log loss, or RMSE for a regressor. */
export async function testLoss(model, { x, y }) {
  const { data, shape } = await model.predictMatrix(x);
  const classes = model.classes;
  let total = 0;
  for (let row = 0; row < y.length; row++) {
    total += classes
      ? -Math.log(Math.max(data[row * shape[1] + classes.indexOf(y[row])], 1e-15))
      : (data[row] - y[row]) ** 2;
  }
  return classes ? total / y.length : Math.sqrt(total / y.length);
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

export function printTable(rows) {
  const header = Object.keys(rows[0]);
  const lines = [
    header,
    header.map(() => '---'),
    ...rows.map((row) => header.map((key) => row[key] ?? '')),
  ];
  for (const cells of lines) console.log(`| ${cells.join(' | ')} |`);
}
