// Bagging works on any estimator: here, boosters that each see most of the features.
import { BaggingRegressor, GradientBoostingRegressor } from 'tfjs-ensemble';
import { mileage } from './data/cars.mjs';

const { xTrain, yTrain, xTest, yTest } = mileage;
const estimator = new GradientBoostingRegressor({ nEstimators: 50 });
const model = await new BaggingRegressor({ estimator, maxFeaturesPerEstimator: 0.8 }).fit(
  xTrain,
  yTrain,
);

console.log(
  `First member, held-out R²: ${(await model.estimators[0].score(xTest, yTest)).toFixed(3)}`,
);
console.log(`All ten, held-out R²: ${(await model.score(xTest, yTest)).toFixed(3)}`);
