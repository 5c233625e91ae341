// A random forest scores itself on the rows that each tree left out.
import { ExtraTreesClassifier, RandomForestClassifier } from 'tfjs-ensemble';
import { origin } from './data/cars.mjs';

const { xTrain, yTrain, xTest, yTest } = origin;
const forest = await new RandomForestClassifier({ oob: true }).fit(xTrain, yTrain);
const extra = await new ExtraTreesClassifier().fit(xTrain, yTrain);

console.log(`Forest, out-of-bag accuracy: ${forest.oobScore.toFixed(3)}`);
console.log(`Forest, held-out accuracy: ${(await forest.score(xTest, yTest)).toFixed(3)}`);
console.log(`Extra trees, held-out accuracy: ${(await extra.score(xTest, yTest)).toFixed(3)}`);
