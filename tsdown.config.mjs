import { defineConfig } from 'tsdown';

/** The UBJSON package's `require("util")` stops a bundler for the browser, so it is inlined without it. */
const withoutUtil = {
  name: 'without-util',
  transform: {
    filter: { id: /@shelacek.ubjson.*js$/ },
    handler: (code) => code.replaceAll('require("util")', 'globalThis'),
  },
};

export default defineConfig([
  {
    entry: {
      index: 'src/index.ts',
      interop: 'src/interop/index.ts',
      layers: 'src/layers/index.ts',
      node: 'src/node/index.ts',
      plot: 'src/plot/index.ts',
    },
    format: ['esm', 'cjs'],
    platform: 'neutral',
    target: 'es2022',
    fixedExtension: true,
    dts: true,
    deps: { neverBundle: [/^node:/], alwaysBundle: ['@shelacek/ubjson'], onlyBundle: false },
    plugins: [withoutUtil],
    inputOptions: { resolve: { mainFields: ['module', 'main'] } },
    logLevel: 'warn',
    checks: { pluginTimings: false },
  },
  {
    // For a script tag, after tfjs's own.
    entry: { 'tfjs-ensemble': 'src/index.ts' },
    format: 'iife',
    platform: 'browser',
    target: 'es2022',
    globalName: 'tfEnsemble',
    minify: true,
    dts: false,
    deps: { alwaysBundle: [/^seedrandom/], onlyBundle: false },
    outputOptions: { entryFileNames: '[name].min.js', globals: { '@tensorflow/tfjs-core': 'tf' } },
    logLevel: 'warn',
    checks: { pluginTimings: false },
  },
]);
