// The variables and files that the manual's samples and the doc comments' examples take for granted.
import { copyFileSync, writeFileSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { gzipSync } from 'node:zlib';
import * as tf from '@tensorflow/tfjs';
import { parquetWriteBuffer } from 'hyparquet-writer';
import Papa from 'papaparse';
import * as library from 'tfjs-ensemble';
import { exportOnnx } from 'tfjs-ensemble/interop';
import { saveModelFile } from 'tfjs-ensemble/node';
import { range } from './data.js';
import { madeModels } from './imports.mjs';
import { LIGHTGBM } from './lightgbm-text.mjs';

const rows = range(60).map((row) => ({
  age: 20 + ((7 * row) % 45),
  job: ['clerk', 'pilot'][row % 2],
}));
const labels = rows.map(({ age }) => Number(age > 40));
const booster = () => new library.GradientBoostingClassifier({ nEstimators: 2 });
const csvOf = (target) =>
  Papa.unparse(
    rows.map((row, id) => ({ id, ...row, [target]: target === 'price' ? 3.5 * id : labels[id] })),
  );

/** Serves `files` to `fetch`, by the end of the URL. */
function fetchOf(files) {
  return async (url) => {
    const name = Object.keys(files).find((each) => url.endsWith(each));
    return name ? new Response(files[name]) : new Response(null, { status: 404 });
  };
}

// Node has no IndexedDB. saving.test.ts uses a browser's own.
const stored = new Map();
const storage = (url) =>
  url.startsWith?.('indexeddb://')
    ? { save: async (artifacts) => stored.set(url, artifacts), load: async () => stored.get(url) }
    : null;
tf.io.registerSaveRouter(storage);
tf.io.registerLoadRouter(storage);

function embeddings() {
  const network = tf.sequential({ layers: [tf.layers.dense({ inputShape: [1], units: 2 })] });
  const images = tf.tensor2d(rows.map(({ age }) => [age]));
  return { network, images, newImages: images };
}

/** By page, what it needs besides the common variables. Files go in the working folder. */
const PAGES = {
  async 'README.md'({ model }) {
    await saveModelFile(model, 'served.bin');
    const fetch = fetchOf({ '/model.bin': await readFile('served.bin') });
    return { ...embeddings(), location: {}, fetch };
  },
  'CONTRIBUTING.md': async () => import('../../src/loss/loss.js'),
  async 'browser.md'({ model }) {
    const { modelTopology, weightSpecs, weightData } = await model.save({
      save: async (saved) => saved,
    });
    const weightsManifest = [{ paths: ['weights.bin'], weights: weightSpecs }];
    const files = {
      'churn/model.json': JSON.stringify({ modelTopology, weightsManifest }),
      'churn/weights.bin': weightData,
    };
    return { location: {}, fetch: fetchOf(files) };
  },
  // Like rows with unlike labels, on which early stopping soon stops.
  'choosing.md': () => ({
    x: range(60).map((row) => [row % 3]),
    y: range(60).map((row) => row % 2),
  }),
  'cli.md'() {
    writeFileSync('houses.csv', csvOf('price'));
    copyFileSync('houses.csv', 'new.csv');
    writeFileSync('lightgbm.txt', LIGHTGBM);
  },
  'report.md'() {
    for (const name of ['houses', 'later']) writeFileSync(`${name}.csv`, csvOf('price'));
  },
  'data.md'() {
    writeFileSync('flights.csv', csvOf('late'));
    const part = JSON.stringify(rows.map((row, index) => ({ ...row, late: labels[index] })));
    return { urls: ['part.json'], fetch: fetchOf({ 'part.json': part }) };
  },
  'decisions.md'() {
    const churn = rows.map((row, at) => ({ customer: at % 30, ...row, left: labels[at] }));
    for (const name of ['churn', 'later', 'now']) writeFileSync(`${name}.csv`, Papa.unparse(churn));
  },
  'estimators.md'() {
    const queryIds = range(60).map((row) => row % 5);
    const ranking = { relevance: labels, relevanceTest: labels, queryIds, queryIdsTest: queryIds };
    return {
      ...ranking,
      xTest: rows,
      xValid: rows,
      yValid: labels.toReversed(),
      readFile,
      writeFile,
    };
  },
  'files.md'() {
    writeFileSync('sales.csv.gz', gzipSync(csvOf('price')));
    const columnData = ['age', 'job'].map((name) => ({ name, data: rows.map((row) => row[name]) }));
    writeFileSync('new.parquet', new Uint8Array(parquetWriteBuffer({ columnData })));
  },
  'importing.md'() {
    const made = madeModels().find(({ name }) => name === 'xgboost-3.4 binary:logistic');
    writeFileSync('model.json', made.file);
    return { rows: made.rows.map((row) => row.map(Number)) };
  },
  async 'onnx.md'() {
    const numbers = await booster().fit(
      rows.map(({ age }) => [age, 1000 * age]),
      labels,
    );
    return { fetch: fetchOf({ 'forest.onnx': exportOnnx(numbers) }) };
  },
  async 'serving.md'({ model }) {
    await saveModelFile(model, 'churn.bin');
    const churnBytes = await readFile('churn.bin');
    return { churnBytes, location: {}, fetch: fetchOf({ 'churn.bin': churnBytes }) };
  },
  'tables.md': () => writeFileSync('words.svm', '1 3:0.5 70:1\n0 2:1\n'),
  async 'pipelines.md'() {
    return { ...embeddings(), booster: await booster().fit(rows, labels) };
  },
};

async function commonVariables() {
  return { tf, rows, labels, x: rows, y: labels, model: await booster().fit(rows, labels) };
}

/** The globals of a manual's sample. They include the root entry's exports, unless it imports them. */
export async function contextOf(page, code) {
  const common = await commonVariables();
  const names = !code.includes("from 'tfjs-ensemble'") && library;
  return { ...names, ...common, ...(await PAGES[page]?.(common)) };
}

/** The model files that examples read, each with the name of its fixture. */
const MODEL_FILES = {
  'catboost.json': 'catboost-1.2 Logloss',
  'lightgbm.txt': 'lightgbm-4.7 binary',
  'xgboost.json': 'xgboost-3.4 binary:logistic',
};

/**
 * The globals of a doc comment's example: the common variables and every entry's exports. The model
 * files that `code` names are written to the working folder.
 */
export async function exampleContext(code) {
  for (const [file, fixture] of Object.entries(MODEL_FILES)) {
    if (code.includes(`'${file}'`))
      writeFileSync(file, madeModels().find(({ name }) => name === fixture).file);
  }
  const entries = await Promise.all([
    import('tfjs-ensemble/interop'),
    import('tfjs-ensemble/layers'),
    import('tfjs-ensemble/mpi'),
    import('tfjs-ensemble/node'),
    import('tfjs-ensemble/plot'),
    import('tfjs-ensemble/table'),
  ]);
  return Object.assign({}, library, ...entries, await commonVariables());
}
