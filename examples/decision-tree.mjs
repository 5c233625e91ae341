// One small tree, printed as rules.
import { DecisionTreeRegressor } from 'tfjs-ensemble';
import { mileage } from './data/cars.mjs';

const { xTrain, yTrain, xTest, yTest } = mileage;
const model = await new DecisionTreeRegressor({ maxLeaves: 6 }).fit(xTrain, yTrain);

const nodes = model.tree(0);
function print(index, indent) {
  const { feature, threshold, categories, left, right, value, count } = nodes[index];
  if (feature === undefined)
    return console.log(`${indent}${value[0].toFixed(1)} mpg (${count} cars)`);
  const { name, type } = model.features[feature];
  const limit = type === 'date' ? new Date(threshold).toISOString().slice(0, 10) : threshold;
  console.log(
    `${indent}if ${name} ${categories ? `is ${categories.join(' or ')}` : `<= ${limit}`}`,
  );
  print(left, `${indent}  `);
  console.log(`${indent}else`);
  print(right, `${indent}  `);
}
print(0, '');
console.log(`Held-out R²: ${(await model.score(xTest, yTest)).toFixed(3)}`);
