// npm run bench:sparse
// A default booster on 30,000 sparse rows of 120,000 columns with 60 entries each, beside LightGBM.
// Columns are drawn either evenly, or by Zipf's law as words are.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import seedrandom from 'seedrandom';
import { GradientBoostingClassifier } from 'tfjs-ensemble';
import { here, printTable, testLoss, timed } from './measure.mjs';
import { compare, requirePeers, runNode, runPython } from './peers.mjs';

const [ROWS, TRAINING_ROWS, COLUMNS, ENTRIES] = [37_500, 30_000, 120_000, 60];
const TYPES = { indptr: Int32Array, indices: Int32Array, data: Float32Array, y: Float32Array };
const DRAWS = {
  even: (random) => Math.floor(random() * COLUMNS),
  zipf: (random) => Math.floor(COLUMNS ** random()) - 1,
};

function writeRows(folder, draw) {
  const random = seedrandom.alea('sparse');
  const effects = Array.from({ length: COLUMNS }, () => (random() < 0.1 ? 6 * random() - 3 : 0));
  const arrays = { indptr: [0], indices: [], data: [], y: [] };
  for (let row = 0; row < ROWS; row++) {
    const columns = new Set();
    while (columns.size < ENTRIES) columns.add(draw(random));
    let score = 0;
    for (const column of [...columns].sort((a, b) => a - b)) {
      const value = random();
      arrays.indices.push(column);
      arrays.data.push(value);
      score += effects[column] * value;
    }
    arrays.indptr.push(arrays.indices.length);
    arrays.y.push(Number(random() < 1 / (1 + Math.exp(-score))));
  }
  for (const [name, Type] of Object.entries(TYPES))
    writeFileSync(join(folder, name), new Type(arrays[name]));
}

async function fitOnce(folder) {
  const { indptr, indices, data, y } = Object.fromEntries(
    Object.entries(TYPES).map(([name, Type]) => [
      name,
      new Type(readFileSync(join(folder, name)).buffer),
    ]),
  );
  const part = (start, end) => ({
    x: {
      indptr: indptr.slice(0, end - start + 1),
      indices: indices.subarray(start * ENTRIES, end * ENTRIES),
      data: data.subarray(start * ENTRIES, end * ENTRIES),
      shape: [end - start, COLUMNS],
    },
    y: y.subarray(start, end),
  });
  const train = part(0, TRAINING_ROWS);
  const fit = await timed(() => new GradientBoostingClassifier().fit(train.x, train.y));
  const { engine, threads } = fit.result.trainingInfo;
  return {
    peer: engine,
    threads,
    fitSeconds: fit.seconds,
    predictSeconds: (await timed(() => fit.result.predictMatrix(train.x))).seconds,
    loss: await testLoss(fit.result, part(TRAINING_ROWS, ROWS)),
  };
}

if (process.argv[2]) console.log(JSON.stringify(await fitOnce(process.argv[2])));
else {
  requirePeers();
  const folder = mkdtempSync(join(tmpdir(), 'sparse-'));
  const rows = Object.entries(DRAWS).map(([name, draw]) => {
    writeRows(folder, draw);
    return compare(name, 3, () => [
      runNode(here('sparse.mjs'), folder),
      runPython(here('sparse.py'), folder, String(COLUMNS)),
    ]);
  });
  rmSync(folder, { recursive: true });
  printTable(rows);
}
