export type { ImportOptions } from './imported.js';
export { exportOnnx } from './onnx/export.js';
