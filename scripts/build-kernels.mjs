// Compiles the simd engine's AssemblyScript and its worker into TypeScript modules of strings, with
// the layout of each struct that the kernels declare.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import asc from 'assemblyscript/asc';
import { buildSync, transformSync } from 'esbuild';
import { buildAddon } from './build-addon.mjs';

const simd = new URL('../src/engine/simd/', import.meta.url);
const sources = new Map(
  readdirSync(new URL('kernels', simd)).map((name) => [
    name,
    // TypeScript tools cannot parse a decorator on a function, so the source has it in a comment.
    readFileSync(new URL(`kernels/${name}`, simd), 'utf8').replaceAll('/** @inline */', '@inline'),
  ]),
);

async function compile(entry) {
  let binary;
  const flags = [
    ...[entry, '--outFile', 'kernels.wasm', '-O3', '--noAssert', '--runtime', 'stub'],
    ...['--enable', 'simd,threads', '--use', 'abort=', '--importMemory', '--noExportMemory'],
    ...['--initialMemory', '1', '--maximumMemory', '65535'],
    // Keeps function names, for profilers.
    ...(process.env.KERNEL_NAMES ? ['--debug'] : []),
  ];
  const { error, stderr } = await asc.main(flags, {
    readFile: (name) => sources.get(name) ?? null,
    writeFile: (_, contents) => {
      binary = contents;
    },
    listFiles: () => [],
  });
  if (error) throw new Error(`${error.message}\n${stderr}`);
  return binary;
}

/** Fields are in declaration order, each aligned to its size. */
function structLayouts() {
  const layouts = {};
  const structs = [...sources.values()].join('\n').matchAll(/@unmanaged[^{]*?(\w+) \{([^}]*)\}/g);
  for (const [, name, body] of structs) {
    // The host knows a struct only by its name, and would write through the wrong layout.
    if (name in layouts) throw new Error(`Two kernel structs are named ${name}. Rename one.`);
    const fields = {};
    let size = 0;
    for (const [, field, type] of body.matchAll(/^ +(\w+): (\w+);/gm)) {
      const bytes = type.endsWith('64') ? 8 : 4;
      size = Math.ceil(size / bytes) * bytes;
      fields[field] = [size, bytes === 8 ? 'f64' : 'u32'];
      size += bytes;
    }
    layouts[name] = { size, fields };
  }
  return layouts;
}

/** One binary serves both kinds of memory, since they differ by one flag of the import. */
async function program(entry) {
  const binary = Buffer.from(await compile(entry));
  // The name, then 2 for a memory, then its flags: 1 for having a maximum.
  const declaration = Buffer.from('\x06memory\x02\x01', 'latin1');
  const at = binary.indexOf(declaration);
  if (at < 0) throw new Error(`${entry} imports no memory.`);
  return {
    names: WebAssembly.Module.exports(new WebAssembly.Module(binary)).map(({ name }) => name),
    fields: `base64: '${binary.toString('base64')}', memoryFlagsAt: ${at + declaration.length - 1}`,
  };
}

const { ShapJob, ShapFrame, TraverseJob, SweepJob, ...layouts } = structLayouts();
const [all, prediction] = [await program('index.ts'), await program('prediction.ts')];
const explanation = await program('explanation.ts');
const names = new Set([...all.names, ...explanation.names]);

function workerSource(forTraining) {
  const [worker] = buildSync({
    entryPoints: [fileURLToPath(new URL('worker.ts', simd))],
    bundle: true,
    minify: true,
    format: 'esm',
    define: { FOR_TRAINING: String(forTraining) },
    write: false,
  }).outputFiles;
  // Bundling again drops the code that only the constant's other value needs.
  const { code } = transformSync(worker.text, { minify: true, format: 'iife', treeShaking: true });
  return JSON.stringify(code);
}

const write = (name, text) =>
  writeFileSync(new URL(name, simd), `// Written by scripts/build-kernels.mjs.\n${text}\n`);
write(
  'generated.ts',
  `export type KernelName = ${[...names].map((name) => `'${name}'`).join(' | ')};
export const TRAVERSE_JOB = ${JSON.stringify(TraverseJob)} as const;
export const SWEEP_JOB = ${JSON.stringify(SweepJob)} as const;
export const WORKER_SOURCE: string = ${workerSource(false)};
export const PREDICTION_KERNELS = { ${prediction.fields} };`,
);
// In modules of their own, which a page that only predicts never loads.
write(
  'generated-training.ts',
  `import { linkAddon } from './addon.js';
export const LAYOUTS = ${JSON.stringify(layouts)} as const;
export const ALL_KERNELS = { ${all.fields}, link: linkAddon };`,
);
write(
  'generated-addon.ts',
  `type BuiltAddon = Record<'file' | 'target' | 'sha256', string> | undefined;
export const BUILT_ADDON = ${JSON.stringify(buildAddon(layouts))} as BuiltAddon;
export const TRAINING_WORKER_SOURCE: string = ${workerSource(true)};`,
);
write(
  'generated-shap.ts',
  `export const SHAP_JOB = ${JSON.stringify(ShapJob)} as const;
export const SHAP_KERNELS = { ${explanation.fields} };`,
);
