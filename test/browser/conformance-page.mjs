// The page's side of the conformance suite.
import '@tensorflow/tfjs-core/dist/register_all_gradients.js';
import { conformanceCases } from '../conformance/suite.js';

export { start } from './gpu-page.mjs';

export function runCase(engine, name) {
  return new Map(conformanceCases(engine)).get(name)();
}
