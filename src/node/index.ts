export { loadModelFile, saveModelFile } from './model-file.js';
export { type BackendName, useBackend } from './use-backend.js';
