// A ridge regression learns how far to trust each member, from their out-of-fold predictions.
import {
  ExtraTreesRegressor,
  fromJSON,
  GradientBoostingRegressor,
  Ridge,
  StackingRegressor,
} from 'tfjs-ensemble';
import { mileage } from './data/cars.mjs';

const { xTrain, yTrain, xTest, yTest } = mileage;
const estimators = [new ExtraTreesRegressor(), new GradientBoostingRegressor(), new Ridge()];
const stack = await new StackingRegressor({ estimators }).fit(xTrain, yTrain);

for (const model of [...stack.estimators, fromJSON(JSON.stringify(stack))]) {
  console.log(
    `${model.constructor.name}, held-out R²: ${(await model.score(xTest, yTest)).toFixed(3)}`,
  );
}
