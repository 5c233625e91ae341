// The conformance suite on the webgpu backend, without a test runner, for the archive that pack.mjs builds.
// The archive has only tfjs-core, whose Node build leaves out the gradients that a custom loss needs.
import '../node_modules/@tensorflow/tfjs-core/dist/register_all_gradients.js';
import { parseArgs } from 'node:util';
import { activate, conformanceCases } from '../test/conformance/suite.js';

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { seconds: { type: 'string', default: 'Infinity' } },
});
const engines = positionals.length > 0 ? positionals : ['webgpu', 'tensor'];
await activate('webgpu');
for (const engine of engines) {
  const counts = { passed: 0, failed: 0, late: 0 };
  for (const [name, run] of conformanceCases(engine)) {
    if (process.uptime() > Number(flags.seconds)) {
      counts.late++;
      continue;
    }
    try {
      const figure = await run();
      console.log(`ok ${engine}: ${name}${figure ? `: ${figure}` : ''}`);
      counts.passed++;
    } catch (error) {
      console.log(`FAILED ${engine}: ${name}\n${error.stack}`);
      counts.failed++;
      process.exitCode = 1;
    }
  }
  const late = counts.late > 0 ? `, ${counts.late} NOT RUN for lack of time` : '';
  console.log(`${engine}: ${counts.passed} passed, ${counts.failed} failed${late}\n`);
}
