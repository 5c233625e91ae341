// Imports models from XGBoost, LightGBM, CatBoost and ONNX, and exports models to ONNX.
export { importCatBoost } from './boosters/catboost.js';
export { importLightGBM } from './boosters/lightgbm.js';
export { importXGBoost } from './boosters/xgboost.js';
export type { ImportOptions } from './imported.js';
export { exportOnnx } from './onnx/export.js';
export { importOnnx } from './onnx/import.js';
