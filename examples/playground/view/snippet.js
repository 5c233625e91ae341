// Code that loads the downloaded model and predicts one of its rows.
import { formatCell, unitOf } from './format.js';

const LOADERS = {
  node: [
    "import { loadModelFile } from 'tfjs-ensemble/node';",
    "const model = await loadModelFile('model.json');",
  ],
  page: [
    "import { loadModel } from 'tfjs-ensemble';",
    "const model = await loadModel('model.json');",
  ],
};

function literal(cell) {
  if (cell instanceof Date) return `new Date(${JSON.stringify(cell)})`;
  if (typeof cell === 'number') return Number.isNaN(cell) ? 'null' : String(cell);
  return JSON.stringify(cell);
}

/** Unless it is in brackets, the key `__proto__` sets an object's prototype. */
const keyOf = (name) => (name === '__proto__' ? `[${literal(name)}]` : literal(name));

/** The model takes percentages and times as the reader converted them, so a comment says how. */
function cellLine(name, cell, unit) {
  const remark = unit ? ` // ${formatCell(cell, unit)}, in ${unitOf({ unit })}` : '';
  return `  ${keyOf(name)}: ${literal(cell)},${remark}`;
}

/** `cells` lists the row's [name, cell] pairs, and `runtime` is 'node' or 'page'. */
export function snippetFor(cells, problem, runtime) {
  const { task, unit, features } = problem;
  const units = new Map(features.map(({ name, unit }) => [name, unit]));
  const [imports, load] = LOADERS[runtime];
  return [
    "import '@tensorflow/tfjs';",
    imports,
    '',
    load,
    'const row = {',
    ...cells.map(([name, cell]) => cellLine(name, cell, units.get(name))),
    '};',
    `console.log(await model.predict([row]));${unit ? ` // in ${unitOf(problem)}` : ''}`,
    ...(task === 'classification'
      ? ['console.log(model.classes, await model.predictProba([row]));']
      : []),
  ].join('\n');
}
