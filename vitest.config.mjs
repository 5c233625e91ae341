import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { useSoftwareVulkanIfInstalled } from './scripts/vulkan.mjs';

useSoftwareVulkanIfInstalled();

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // Native backends cannot be loaded twice in a process.
    pool: 'forks',
    maxWorkers: availableParallelism(),
    testTimeout: 300_000,
    env: { TF_CPP_MIN_LOG_LEVEL: '2' },
  },
});
