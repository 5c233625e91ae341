// The entry of the binary that computes SHAP values. Like every binary, it can also predict.
export * from './prediction';
export { shap } from './shap';
