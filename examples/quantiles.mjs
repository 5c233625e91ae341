// A prediction interval from one model, constrained so that a heavier car never does more miles.
import { GradientBoostingRegressor } from 'tfjs-ensemble';
import { mileage } from './data/cars.mjs';

const { xTrain, yTrain, xTest, yTest } = mileage;
const model = await new GradientBoostingRegressor({
  loss: 'quantile',
  quantile: [0.1, 0.9],
  maxLeaves: 4,
  monotoneConstraints: { Weight_in_lbs: -1 },
}).fit(xTrain, yTrain);

const intervals = await model.predict(xTest);
const inside = intervals.filter(([low, high], row) => low <= yTest[row] && yTest[row] <= high);
console.log(`Held-out cars inside the 80% interval: ${(inside.length / yTest.length).toFixed(3)}`);
