// Unlike models make unlike mistakes, which a vote can cancel.
import {
  confusionMatrix,
  GradientBoostingClassifier,
  LogisticRegression,
  RandomForestClassifier,
  VotingClassifier,
} from 'tfjs-ensemble';
import { origin } from './data/cars.mjs';

const { xTrain, yTrain, xTest, yTest } = origin;
const estimators = [
  new GradientBoostingClassifier(),
  new RandomForestClassifier(),
  new LogisticRegression(),
];
const model = await new VotingClassifier({ estimators, voting: 'soft', weights: [2, 2, 1] }).fit(
  xTrain,
  yTrain,
);

console.log(model.classes, confusionMatrix(yTest, await model.predict(xTest)));
console.log(`Held-out accuracy: ${(await model.score(xTest, yTest)).toFixed(3)}`);
