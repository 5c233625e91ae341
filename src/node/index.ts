// Tables, model files and backends in Node.
export { loadModelFile, saveModelFile } from './model-file.js';
export { readTable, type StreamTableOptions, streamTable } from './table/read-table.js';
export type { TableOptions } from './table/types.js';
export { type BackendName, useBackend } from './use-backend.js';
