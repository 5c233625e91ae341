// The entry of the binary that explains. Like every program, it can also predict.
export * from './prediction';
export { shap } from './shap';
