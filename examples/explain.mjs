// Which features drive a model, and why it gave one car its mileage. Writes the plots to one page.
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  GradientBoostingRegressor,
  partialDependence,
  permutationImportance,
  shapValues,
} from 'tfjs-ensemble';
import {
  plotImportances,
  plotLearningCurve,
  plotPartialDependence,
  plotShapSummary,
  plotShapWaterfall,
  plotTree,
} from 'tfjs-ensemble/plot';
import { mileage } from './data/cars.mjs';

const { xTrain, yTrain, xTest, yTest } = mileage;
const model = new GradientBoostingRegressor();
await model.fit(xTrain, yTrain, { validation: { x: xTest, y: yTest } });
const shap = await shapValues(model, xTest);

const plots = [
  plotShapSummary(model, xTest, shap),
  plotShapWaterfall(model, xTest, shap, { row: 0 }),
  plotImportances(await permutationImportance(model, xTest, yTest)),
  plotPartialDependence(model, await partialDependence(model, xTest, 'Year')),
  plotLearningCurve(model.trainingInfo.history, { measure: 'RMSE' }),
  plotTree(model, { maxDepth: 2 }),
];
const page = join(mkdtempSync(join(tmpdir(), 'explain-')), 'mileage.html');
const head = '<!doctype html><meta charset="utf-8"><title>Mileage</title>';
const style = '<style>svg { margin: 8px; vertical-align: top }</style>';
writeFileSync(page, head + style + plots.join(''));

console.log(`Wrote ${page}`);
console.log(`Held-out R²: ${(await model.score(xTest, yTest)).toFixed(3)}`);
