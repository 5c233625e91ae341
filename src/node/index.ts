// The `tfjs-ensemble/node` entry: table readers, model files and backend loading.

export type { TableColumn } from '../table/columns.js';
export type { TableOptions } from '../table/types.js';
export type { BackendName } from './backends.js';
export { loadModelFile, saveModelFile } from './model-file.js';
export { readLibsvm } from './table/read-libsvm.js';
export { readTable, type StreamTableOptions, streamTable } from './table/read-table.js';
export { useBackend } from './use-backend.js';
