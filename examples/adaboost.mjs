// AdaBoost round by round: each learner's error ε and weight α, and the vote so far.
import { AdaBoostClassifier, DecisionTreeClassifier } from 'tfjs-ensemble';
import { origin } from './data/cars.mjs';

const { xTrain, yTrain, xTest, yTest } = origin;
const estimator = new DecisionTreeClassifier({ maxDepth: 3 });
const model = await new AdaBoostClassifier({ estimator }).fit(xTrain, yTrain);

for (const iterations of [1, 5, 20, 50]) {
  const error = model.estimatorErrors[iterations - 1].toFixed(2);
  const alpha = model.estimatorWeights[iterations - 1].toFixed(2);
  const accuracy = await model.score(xTest, yTest, { iterations });
  console.log(
    `Round ${iterations}: ε ${error}, α ${alpha}, held-out accuracy: ${accuracy.toFixed(3)}`,
  );
}
