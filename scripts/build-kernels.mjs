// Compiles the simd engine's AssemblyScript and its worker into one TypeScript module of strings,
// with the layout of each struct that the kernels declare.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import asc from 'assemblyscript/asc';
import { buildSync } from 'esbuild';

const simd = new URL('../src/engine/simd/', import.meta.url);
const sources = new Map(
  readdirSync(new URL('kernels', simd)).map((name) => [
    name,
    // TypeScript tools cannot parse a decorator on a function, so the source has it in a comment.
    readFileSync(new URL(`kernels/${name}`, simd), 'utf8').replaceAll('/** @inline */', '@inline'),
  ]),
);

async function compile(shared) {
  let binary;
  const flags = [
    ...['index.ts', '--outFile', 'kernels.wasm', '-O3', '--noAssert', '--runtime', 'stub'],
    ...['--enable', 'simd,threads', '--use', 'abort=', '--importMemory', '--noExportMemory'],
    ...['--initialMemory', '1', '--maximumMemory', '65535'],
    ...(shared ? ['--sharedMemory'] : []),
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

const plain = await compile(false);
const shared = await compile(true);
const kernels = WebAssembly.Module.exports(new WebAssembly.Module(plain)).map(({ name }) => name);
const [worker] = buildSync({
  entryPoints: [fileURLToPath(new URL('worker.ts', simd))],
  bundle: true,
  minify: true,
  write: false,
}).outputFiles;

writeFileSync(
  new URL('generated.ts', simd),
  `// Written by scripts/build-kernels.mjs.
export type KernelName = ${kernels.map((name) => `'${name}'`).join(' | ')};
export const LAYOUTS = ${JSON.stringify(structLayouts())} as const;
export const WORKER_SOURCE: string = ${JSON.stringify(worker.text)};
export const PLAIN_WASM: string = '${Buffer.from(plain).toString('base64')}';
export const SHARED_WASM: string = '${Buffer.from(shared).toString('base64')}';
`,
);
