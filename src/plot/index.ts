/**
 * Functions that return SVG text.
 * @module tfjs-ensemble/plot
 */

export { plotConfusionMatrix } from './confusion-matrix.js';
export { plotImportances } from './importances.js';
export { plotLearningCurve } from './learning-curve.js';
export { plotPartialDependence } from './partial-dependence.js';
export { plotRoc } from './roc.js';
export { plotShapSummary } from './shap-summary.js';
export { plotShapWaterfall } from './shap-waterfall.js';
export { plotTree } from './tree.js';
