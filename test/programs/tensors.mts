// Trees among tensors: tf.data, a loss of one's own, a layer in a network and a network in a vote.
import assert from 'node:assert/strict';
import * as tf from '@tensorflow/tfjs';
import * as te from 'tfjs-ensemble';
import { ensembleLayer, layersEstimator } from 'tfjs-ensemble/layers';
import { useBackend } from 'tfjs-ensemble/node';

await useBackend('cpu');
const points = tf.randomUniform([160, 2], -1, 1, 'float32', 1);
const heights = tf.tidy(() => points.sum(1));
const above = Array.from(await heights.data(), (height) => height > 0);

export const split = te.trainTestSplit(points, heights);
export const robust = await new te.GradientBoostingRegressor({
  nEstimators: 8,
  learningRate: 0.5,
  loss: (yTrue, raw) => raw.sub(yTrue).square().add(1).sqrt(),
}).fit(split.xTrain, split.yTrain);
assert.equal(robust.stepSizes.length, 8);
assert(te.rmse(split.yTest, await robust.predict(split.xTest)) < 0.3);
tf.dispose(split);

const rows = await points.as2D(160, 2).array();
const dataset = tf.data
  .zip({ xs: tf.data.array(rows), ys: tf.data.array(above.map(Number)) })
  .batch(64);
export const booster = new te.GradientBoostingClassifier<number>({ nEstimators: 20 });
await booster.fitDataset(dataset);
const flat = { data: Float32Array.from(rows.flat()), shape: points.shape.slice() };
const ids = BigInt64Array.from(above, BigInt);
assert((await (await booster.clone().fit(flat, ids)).score(flat, ids)) > 0.95);
const { data, shape } = booster.encode(rows);
export const probabilities = tf.tidy(() => booster.predictTensor(tf.tensor2d(data, shape)));
assert(te.rmse(await booster.predictProba(points), probabilities) < 1e-6);

const network = tf.sequential({
  layers: [ensembleLayer(booster), tf.layers.activation({ activation: 'linear' })],
});
const output = network.predict(points);
assert(output instanceof tf.Tensor);
assert.deepEqual(await output.array(), await probabilities.array());
// A network's output goes straight into trees.
const head = new te.ExtraTreesClassifier<boolean>({ nEstimators: 5 });
await head.fit(network.predict(points), above);
assert.equal(head.predictTensor(network.predict(points)).shape[1], 2);

export const member = layersEstimator(
  ({ nFeatures, nOutputs }) => {
    const last = { units: nOutputs, activation: 'softmax', kernelInitializer: 'zeros' } as const;
    const model = tf.sequential();
    model.add(tf.layers.dense({ inputShape: [nFeatures], ...last }));
    model.compile({ optimizer: tf.train.adam(0.2), loss: 'categoricalCrossentropy' });
    return model;
  },
  { task: 'classification', epochs: 3, shuffle: false },
);
export const vote = await new te.VotingClassifier<boolean>({
  estimators: [member, head],
  voting: 'soft',
}).fit(points, above);
const labels: boolean[] = await vote.predict(points);
assert(labels.filter((label, row) => label === above[row]).length > 150);

const store: tf.io.ModelArtifacts[] = [];
await vote.save(
  tf.io.withSaveHandler(async (artifacts) => {
    store.push(artifacts);
    return { modelArtifactsInfo: tf.io.getModelArtifactsInfoForJSON(artifacts) };
  }),
);
export const loaded = await te.loadModel(tf.io.fromMemory(store[0] ?? {}), {
  task: 'classification',
});
assert.deepEqual(await loaded.predict(points), labels);
console.log('ok');
