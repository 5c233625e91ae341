import { describe, test } from 'vitest';
import { activate, conformanceCases } from '../conformance/suite.js';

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

/**
 * Where each stock op costs a trip to a device or a native library, the two cases of hundreds of rounds
 * take minutes. Every engine runs them without LONG_TESTS too: `tensor` does on `cpu` and `wasm`.
 */
const isLong = (engine, backend, name) =>
  engine === 'tensor' && ['webgpu', 'tensorflow'].includes(backend) && /for \d+ rounds$/.test(name);

export async function describeConformance(engine, backend, takes = (_name) => true) {
  describe.skipIf(await whyUnavailable(backend))(
    `${engine} engine on the ${backend} backend`,
    () => {
      for (const [name, run] of conformanceCases(engine).filter(([each]) => takes(each)))
        test.skipIf(isLong(engine, backend, name) && !process.env.LONG_TESTS)(name, run);
    },
  );
}
