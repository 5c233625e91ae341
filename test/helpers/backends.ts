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

export async function describeConformance(engine, backend, takes = (_name) => true) {
  describe.skipIf(await whyUnavailable(backend))(
    `${engine} engine on the ${backend} backend`,
    () => {
      for (const [name, run] of conformanceCases(engine)) if (takes(name)) test(name, run);
    },
  );
}
