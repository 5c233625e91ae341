// Chooses a booster's options by cross-validation.
import { GradientBoostingRegressor, randomSearch } from 'tfjs-ensemble';
import { mileage } from './data/cars.mjs';

const { xTrain, yTrain, xTest, yTest } = mileage;
const space = { learningRate: { min: 0.02, max: 0.3, log: true }, maxLeaves: [3, 7, 15] };
const search = await randomSearch(new GradientBoostingRegressor(), space, xTrain, yTrain, {
  metric: 'rmse',
});

console.log(search.bestOptions, `cross-validated RMSE ${search.bestScore.toFixed(2)} mpg`);
console.log(`Held-out R²: ${(await search.bestEstimator.score(xTest, yTest)).toFixed(3)}`);
