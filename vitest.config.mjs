import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';
import { useSoftwareVulkanIfInstalled } from './scripts/vulkan.mjs';

useSoftwareVulkanIfInstalled();

/** These go first, so that no core is left alone with one of them at the end. */
const SLOW = /conformance|installed|browser\/gpu/;

class SlowFirst extends BaseSequencer {
  async sort(files) {
    const isSlow = ({ moduleId }) => SLOW.test(moduleId);
    return (await super.sort(files)).sort((a, b) => isSlow(b) - isSlow(a));
  }
}

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // Native backends cannot be loaded twice in a process.
    pool: 'forks',
    // Many tests wait for a device, a browser or the network.
    maxWorkers: availableParallelism() + 1,
    sequence: { sequencer: SlowFirst },
    hookTimeout: 120_000,
    testTimeout: 300_000,
    env: { TF_CPP_MIN_LOG_LEVEL: '2' },
  },
});
