// Prediction in Chromium: the fused WebGL kernel against stock ops on the same driver.
// npm run bench:webgl -- --rows 2000 --repeats 1
import { parseArgs } from 'node:util';
import { openModule } from '../test/browser/harness.mjs';
import { median, printTable } from './measure.mjs';

const TOLERANCE = 1e-5;
const { values } = parseArgs({
  options: {
    rows: { type: 'string', default: '20000' },
    repeats: { type: 'string', default: '3' },
  },
});
const job = {
  rows: Number(values.rows),
  repeats: Number(values.repeats),
  features: 28,
  trees: 100,
  leaves: 31,
};

const browser = await openModule(new URL('./webgl-page.mjs', import.meta.url), {
  // For onnxruntime's WebAssembly binary.
  folder: 'node_modules/onnxruntime-web/dist',
});
const { driver, results } = await browser.call('compare', job).finally(browser.close);
console.log(
  `${job.rows} rows of ${job.features} features, ${job.trees} trees of ${job.leaves} leaves`,
);
console.log(`Driver: ${driver}`);
if (/swiftshader|llvmpipe/i.test(driver))
  console.log('This driver runs on the CPU, so these are not GPU times.');
printTable(
  results.map(({ name, times, error }) => ({
    contender: name,
    ms: median(times).toFixed(1),
    'speed against stock ops': `${(median(results[0].times) / median(times)).toFixed(1)}×`,
    'largest difference from simd': error.toExponential(1),
  })),
);
if (!results.every(({ error }) => error <= TOLERANCE))
  throw new Error(`Predictions differ by more than ${TOLERANCE}.`);
