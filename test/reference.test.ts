// Holds each public export to its doc comment, and runs the examples against the built package.
import { mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { publicExports } from './helpers/doc-comments.js';
import { exampleContext } from './helpers/sample-context.js';
import { lacksDevice, runSample, temporaryProject } from './helpers/sample-runner.js';

/** Every other exported class and function has an example. */
const NEEDS_NO_EXAMPLE = [
  ...['accuracy', 'averagePrecision', 'confusionMatrix', 'f1', 'logLoss', 'rocAuc'],
  ...['mae', 'ndcg', 'r2', 'rmse'],
  ...['EnsembleError', 'shapValuesSync'],
];

const exported = publicExports();
const project = temporaryProject();

/** By place in `src`, so that the example of an inherited method runs once. */
const runs = new Map();

async function runExample({ place, code }) {
  if (await lacksDevice(code)) return;
  const cwd = mkdtempSync(join(project, 'example-'));
  const context = () => exampleContext(code);
  await runSample({ file: `${cwd}.mjs`, code, context, cwd }).catch((cause) => {
    throw new Error(`The example at ${place} failed: ${cause.message}`, { cause });
  });
}

for (const { name, isCallable, faults, examples, memberExamples } of exported) {
  test(`${name} is documented, and its examples run`, async () => {
    const lacksExample = isCallable && examples.length === 0 && !NEEDS_NO_EXAMPLE.includes(name);
    expect.soft([...faults, ...(lacksExample ? [`${name} has no @example`] : [])]).toEqual([]);
    for (const example of [...examples, ...memberExamples]) {
      expect(example.code, `a fenced js block at ${example.place}`).toBeDefined();
      if (!runs.has(example.place)) runs.set(example.place, runExample(example));
      await runs.get(example.place);
    }
  });
}

test('no example in src is out of the reach of these tests', () => {
  const reached = exported.flatMap((each) => [...each.examples, ...each.memberExamples]);
  const written = readdirSync('src', { recursive: true })
    .filter((name) => name.endsWith('.ts'))
    .flatMap((name) =>
      readFileSync(join('src', name), 'utf8')
        .split('\n')
        .flatMap((text, index) =>
          text.includes('* @example') ? [`src/${name.replaceAll('\\', '/')}:${index + 1}`] : [],
        ),
    );
  expect(written.filter((place) => !reached.some((each) => each.place === place))).toEqual([]);
});
