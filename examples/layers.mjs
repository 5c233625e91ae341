// A neural network and a forest, stacked, then saved and loaded as one model.
import * as tf from '@tensorflow/tfjs';
import { fromJSON, RandomForestRegressor, StackingRegressor } from 'tfjs-ensemble';
import { layersEstimator } from 'tfjs-ensemble/layers';
import { useBackend } from 'tfjs-ensemble/node';
import { mileage } from './data/cars.mjs';

await useBackend('cpu');
const network = layersEstimator(
  ({ nFeatures, nOutputs }) => {
    const model = tf.sequential();
    model.add(tf.layers.dense({ inputShape: [nFeatures], units: 16, activation: 'tanh' }));
    model.add(tf.layers.dense({ units: nOutputs }));
    model.compile({ optimizer: tf.train.adam(0.03), loss: 'meanSquaredError' });
    return model;
  },
  { task: 'regression', epochs: 20, batchSize: 128 },
);

const { xTrain, yTrain, xTest, yTest } = mileage;
const estimators = [network, new RandomForestRegressor()];
const stack = await new StackingRegressor({ estimators, cv: 3 }).fit(xTrain, yTrain);

const loaded = fromJSON(JSON.stringify(stack));
console.log(`Held-out R²: ${(await loaded.score(xTest, yTest)).toFixed(3)}`);
