// npm run bench:js -- [--runs 3] [--forest-trees 2]
// The `small` workload beside other JavaScript libraries, and one row's latency beside onnxruntime-node.
// They come from `scripts/install-tools.sh js-peers`.
import { createRequire } from 'node:module';
import { parseArgs } from 'node:util';
import { accuracy, RandomForestClassifier } from 'tfjs-ensemble';
import { exportOnnx } from 'tfjs-ensemble/interop';
import { createModel, here, median, printTable, timed } from './measure.mjs';
import { FOLDER, requirePeers, writeWorkload } from './peers.mjs';
import { read, split, WORKLOADS } from './workloads.mjs';

const { values: flags } = parseArgs({
  options: {
    runs: { type: 'string', default: '3' },
    // ml-random-forest takes many seconds for each.
    'forest-trees': { type: 'string', default: '2' },
  },
});
requirePeers();
writeWorkload('small');
const load = createRequire(here('../.tools/js-peers/package.json'));
const forestTrees = Number(flags['forest-trees']);

/** Each library gets its own form of input ready made. */
function inEveryForm({ x, y }) {
  const width = x.shape[1];
  const rows = Array.from(y, (_, row) => [...x.data.subarray(row * width, (row + 1) * width)]);
  const lines = rows.map((cells, row) => `${cells},${y[row] ? 'yes' : 'no'}\n`);
  return {
    x,
    y: [...y],
    rows,
    csv: `${rows[0].map((_, at) => `f${at}`)},label\n${lines.join('')}`,
  };
}
const [train, test] = Object.values(split(read(FOLDER, 'small'))).map(inEveryForm);

// Their loaders would otherwise hand a path to Node's fetch.
WebAssembly.instantiateStreaming = undefined;
const XGBoost = await load('ml-xgboost');
const ydf = await load('ydf-training')();

async function ours(model) {
  await model.fit(train.x, train.y);
  return async ({ x }) => (await model.predictMatrix(x)).data.filter((_, at) => at % 2);
}

/** Each fits, and returns a function that gives the chances of class 1. */
const CONTENDERS = {
  'boosting, simd': () => ours(createModel(WORKLOADS.small)),
  'ml-xgboost, depth 5'() {
    const options = { objective: 'binary:logistic', max_depth: 5, eta: 0.1, subsample: 1 };
    const model = new XGBoost({ ...options, iterations: 100, silent: 1 });
    model.train(train.rows, train.y);
    return ({ rows }) => model.predict(rows);
  },
  'ydf-training, its defaults'() {
    const model = new ydf.GradientBoostedTreesLearner('label', 'CLASSIFICATION').train(train.csv);
    const isYes = model.labelClasses[1] === 'yes';
    return ({ csv }) => model.predict(csv).map((chance) => (isYes ? chance : 1 - chance));
  },
  [`forest of ${forestTrees}, simd`]: () =>
    ours(new RandomForestClassifier({ nEstimators: forestTrees })),
  [`ml-random-forest of ${forestTrees}`]() {
    const { RandomForestClassifier: Forest } = load('ml-random-forest');
    const model = new Forest({ nEstimators: forestTrees, maxFeatures: 5, seed: 0, noOOB: true });
    model.train(train.rows, train.y);
    return ({ rows }) => model.predictProbability(rows, 1);
  },
};

const runs = [];
for (let turn = 0; turn < Number(flags.runs); turn++) {
  for (const [name, fit] of Object.entries(CONTENDERS)) {
    const { seconds, result: predict } = await timed(fit);
    const predicting = await timed(() => predict(train));
    const labels = Array.from(await predict(test), (chance) => Number(chance > 0.5));
    runs.push({ name, fit: seconds, predict: predicting.seconds, right: accuracy(test.y, labels) });
  }
}
printTable(
  Object.keys(CONTENDERS).map((name) => {
    const middle = (key) => median(runs.filter((run) => run.name === name).map((run) => run[key]));
    return {
      contender: name,
      'fit, s': middle('fit').toFixed(3),
      'predict, s': middle('predict').toFixed(3),
      'test accuracy': middle('right').toFixed(3),
    };
  }),
);

const ort = load('onnxruntime-node');
const model = await createModel(WORKLOADS.small).fit(train.x, train.y);
const session = await ort.InferenceSession.create(exportOnnx(model), { intraOpNumThreads: 1 });
const singles = train.rows.map((cells) => Float32Array.from(cells));
const LATENCIES = {
  predictSync() {
    for (const data of singles) model.predictSync({ data, shape: [1, data.length] });
  },
  async 'onnxruntime-node'() {
    for (const data of singles)
      await session.run({ [session.inputNames[0]]: new ort.Tensor(data, [1, data.length]) });
  },
};
const seconds = { predictSync: [], 'onnxruntime-node': [] };
for (let turn = 0; turn < 5; turn++) {
  for (const [name, work] of Object.entries(LATENCIES))
    seconds[name].push((await timed(work)).seconds);
}
console.log();
printTable(
  Object.entries(seconds).map(([contender, times]) => ({
    contender,
    'µs for one row': ((1e6 * median(times)) / singles.length).toFixed(1),
  })),
);
