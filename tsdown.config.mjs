import { existsSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { defineConfig } from 'tsdown';
import { compactShaders } from './scripts/compact-shaders.mjs';

const entry = {
  index: 'src/index.ts',
  interop: 'src/interop/index.ts',
  layers: 'src/layers/index.ts',
  mpi: 'src/mpi/index.ts',
  node: 'src/node/index.ts',
  plot: 'src/plot/index.ts',
  table: 'src/table/index.ts',
};
/** Absent where it could not be compiled. */
const addon = ['src/engine/simd/kernels.node'].filter(existsSync);
const library = {
  platform: 'neutral',
  target: 'es2022',
  fixedExtension: true,
  dts: true,
  deps: { neverBundle: [/^node:/] },
  plugins: [compactShaders],
  logLevel: 'warn',
  checks: { pluginTimings: false },
};

// A bundler keeps in a page all that any chunk uses of a file that the page needs. So what `loadModel`
// needs is a file of its own.
const codeSplitting = { groups: [{ name: 'prediction', test: /ensemble[\\/]load-model\.ts$/ }] };

// The d3 packages are ES modules only, which `require` cannot load in Jest or before Node 20.19. So
// the CommonJS build holds its own copy, and each file that has some of it carries the licences.
const ESM_ONLY = /^(d3-[\w-]+|internmap)$/;

function licencesOf({ moduleIds }) {
  const folders = moduleIds.flatMap((id) => /.*node_modules[\\/][^\\/]+/.exec(id) ?? []);
  return [...new Set(folders)]
    .map((folder) => `/*! ${basename(folder)}\n${readFileSync(`${folder}/LICENSE`, 'utf8')}*/`)
    .join('\n');
}

export default defineConfig([
  {
    ...library,
    format: 'esm',
    entry: { ...entry, cli: 'src/cli/main.ts' },
    copy: addon,
    outputOptions: { codeSplitting },
  },
  {
    ...library,
    format: 'cjs',
    entry,
    define: { 'import.meta.filename': '__filename' },
    deps: { ...library.deps, alwaysBundle: [ESM_ONLY], onlyBundle: [ESM_ONLY] },
    outputOptions: { banner: licencesOf },
  },
  {
    // For a script tag, after tfjs's own.
    entry: { 'tfjs-ensemble': 'src/index.ts' },
    format: 'iife',
    platform: 'browser',
    target: 'es2022',
    globalName: 'tfEnsemble',
    minify: true,
    define: { 'import.meta.filename': 'undefined' },
    dts: false,
    deps: { alwaysBundle: [/^seedrandom/], onlyBundle: false },
    outputOptions: { entryFileNames: '[name].min.js', globals: { '@tensorflow/tfjs-core': 'tf' } },
    plugins: [compactShaders],
    logLevel: 'warn',
    checks: { pluginTimings: false },
  },
]);
