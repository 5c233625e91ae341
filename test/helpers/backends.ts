import { describe, test } from 'vitest';
import { activate, conformanceCases } from '../conformance/suite.js';
import { releaseIf } from './release.js';

/** Activates a backend. Returns why it cannot start; in CI, where all must, that is an error. */
export async function whyUnavailable(backend) {
  try {
    await activate(backend);
    return undefined;
  } catch (error) {
    if (process.env.CI) throw error;
    console.warn(`Skipping the ${backend} backend; see scripts/install-tools.sh. ${error.message}`);
    return error.message;
  }
}

/** The deepest cases. CI runs them on `simd`, and the release check on the other engines. */
const DEEP = /for \d+ rounds$|5,000 levels/;

/**
 * The `tensor` engine is the same code on every backend, so CI runs its suite on `wasm` and only these
 * cases on the other backends. They cover each step of training and prediction.
 */
const TENSOR_SAMPLE = [
  'finds the best splits: numbers',
  'finds the best splits: vector leaves',
  'runs rounds whose records',
  'starts from given scores',
  'takes new weights',
  'breaks ties',
  'reaches the same leaves',
  'reads int32',
  'gives the baseline plus the leaves',
  'takes the Newton step',
  'finds the best step: binary',
  'beside outliers: quantile',
  'grows the greedy tree',
  'boosts two classes',
];

function isForRelease(engine, backend, name) {
  if (engine === 'tensor' && backend !== 'wasm')
    return !TENSOR_SAMPLE.some((part) => name.includes(part));
  return engine !== 'simd' && DEEP.test(name);
}

/** [name, options of the test, run] for each case of the suite. */
export function conformanceTests(engine, backend) {
  const cases = conformanceCases(engine);
  const stale = TENSOR_SAMPLE.find((part) => !cases.some(([name]) => name.includes(part)));
  if (stale) throw new Error(`TENSOR_SAMPLE has "${stale}", which is in no case's name.`);
  return cases.map(([name, run]) => [name, releaseIf(isForRelease(engine, backend, name)), run]);
}

export async function describeConformance(engine, backend, takes = (_name) => true) {
  const tests = conformanceTests(engine, backend).filter(([name]) => takes(name));
  describe.skipIf(await whyUnavailable(backend))(
    `${engine} engine on the ${backend} backend`,
    () => {
      for (const [name, options, run] of tests) test(name, options, run);
    },
  );
}
