import { defineConfig } from 'tsdown';

export default defineConfig({
  entry: { index: 'src/index.ts', layers: 'src/layers/index.ts', node: 'src/node/index.ts' },
  format: ['esm', 'cjs'],
  platform: 'neutral',
  target: 'es2022',
  fixedExtension: true,
  dts: true,
  deps: { neverBundle: [/^node:/] },
  logLevel: 'warn',
  checks: { pluginTimings: false },
});
