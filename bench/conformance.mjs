// The conformance suite without a test runner, for the archive that pack.mjs builds.
// The archive has only tfjs-core, whose Node build leaves out the gradients that a custom loss needs.
import '../node_modules/@tensorflow/tfjs-core/dist/register_all_gradients.js';
import { activate, conformanceCases } from '../test/conformance/suite.js';

const engines = process.argv.length > 2 ? process.argv.slice(2) : ['webgpu', 'tensor', 'simd'];
await activate('webgpu');
let passed = 0;
let failed = 0;
for (const engine of engines) {
  for (const [name, run] of conformanceCases(engine)) {
    try {
      const figure = await run();
      if (figure) console.log(`${engine}: ${name}: ${figure}`);
      passed++;
    } catch (error) {
      console.log(`FAILED ${engine}: ${name}\n${error.stack}`);
      failed++;
    }
  }
}
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
