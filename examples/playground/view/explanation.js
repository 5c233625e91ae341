// Which features a model leans on, and what each did for one held-out row.
import { EnsembleError, featureImportances, shapValuesSync } from 'tfjs-ensemble';
import { plotImportances, plotShapWaterfall } from 'tfjs-ensemble/plot';
import { showChart } from './charts.js';
import { byId } from './dom.js';
import { formatCount, formatNumber } from './format.js';

/** Shows the drawing that `prepare` returns, or the library's reason for refusing the model. */
function showOrRefuse(id, prepare) {
  try {
    showChart(id, prepare());
  } catch (error) {
    if (!(error instanceof EnsembleError && error.code === 'INVALID_MODEL')) throw error;
    showChart(id);
    byId(`${id}-refusal`).textContent = `Not for this model: ${error.message}`;
  }
}

export function showRow({ model, problem: { task, target, xTest, yTest } }) {
  // The last row stays while a number is half typed or out of range.
  if (!byId('row').validity.valid) return;
  const row = byId('row').valueAsNumber - 1;
  const x = [
    Object.fromEntries(Object.entries(xTest.columns).map(([name, cells]) => [name, cells[row]])),
  ];
  const show = (value) => (task === 'classification' ? `“${value}”` : formatNumber(value));
  byId('outcome').textContent =
    `Row ${row + 1} of ${formatCount(yTest.length)}: ${target} is ${show(yTest[row])}, ` +
    `and the model predicts ${show(model.predictSync(x)[0])}.`;
  showOrRefuse('waterfall', () => {
    const shap = shapValuesSync(model, x);
    return (options) => plotShapWaterfall(model, x, shap, options);
  });
}

export function showExplanations(finished) {
  showOrRefuse('importances', () => {
    const importances = featureImportances(finished.model);
    return (options) => plotImportances(importances, { ...options, maxFeatures: 12 });
  });
  Object.assign(byId('row'), { max: finished.problem.yTest.length, disabled: false });
  if (!byId('row').validity.valid) byId('row').value = 1;
  showRow(finished);
}

export function clearExplanations() {
  for (const id of ['importances', 'waterfall']) {
    showChart(id);
    byId(`${id}-refusal`).textContent = '';
  }
  byId('outcome').textContent = '';
  byId('row').disabled = true;
}
