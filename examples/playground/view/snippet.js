// Code that loads the downloaded model and predicts one of its rows.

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

/** `cells` lists the row's [name, cell] pairs, and `runtime` is 'node' or 'page'. */
export function snippetFor(cells, task, runtime) {
  const [imports, load] = LOADERS[runtime];
  return [
    "import '@tensorflow/tfjs';",
    imports,
    '',
    load,
    'const row = {',
    ...cells.map(([name, cell]) => `  ${keyOf(name)}: ${literal(cell)},`),
    '};',
    'console.log(await model.predict([row]));',
    ...(task === 'classification'
      ? ['console.log(model.classes, await model.predictProba([row]));']
      : []),
  ].join('\n');
}
