// `loadModel` loads this on demand. As a module of its own, it lets a bundler leave the code of linear
// models and of ensembles of members out of a page's first chunk.
export { fromJSON } from './from-json.js';
