import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';
import { useSoftwareVulkanIfInstalled } from './scripts/vulkan.mjs';

useSoftwareVulkanIfInstalled();

/** Files whose paths contain these texts start first, so that no core idles at the end of a run. */
const SLOW = ['browser/gpu', 'webgpu.', 'installed', 'conformance', 'accuracy', 'browser', ''];

class SlowFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => SLOW.findIndex((part) => moduleId.includes(part));
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    tags: [{ name: 'release', description: 'Too slow for CI; run by `npm run check:release`.' }],
    // Native backends cannot be loaded twice in a process.
    pool: 'forks',
    maxWorkers: availableParallelism(),
    sequence: { sequencer: SlowFirst },
    hookTimeout: 120_000,
    testTimeout: 300_000,
    env: { TF_CPP_MIN_LOG_LEVEL: '2' },
  },
});
