// Compiles the simd engine's optional native addon, with the C++ compiler that CXX names or else `c++`.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const FILE = 'kernels.node';
const simd = fileURLToPath(new URL('../src/engine/simd/', import.meta.url));

/** The loops view one memory as many types, and need nothing from the C++ library. */
const FLAGS = ['-std=c++17', '-O2', '-Wall', '-Wextra', '-fno-strict-aliasing', '-fno-exceptions'];
const LINK_FLAGS = {
  linux: ['-shared', '-fPIC', '-fvisibility=hidden', '-s', '-Wl,--as-needed'],
  darwin: ['-bundle', '-fvisibility=hidden', '-undefined', 'dynamic_lookup'],
};

/** C++ aligns each field to its size, as the kernels do. */
function declare([name, { fields }]) {
  const members = Object.entries(fields).map(
    ([field, [, type]]) => `  ${type === 'f64' ? 'double' : 'uint32_t'} ${field};\n`,
  );
  return `struct ${name} {\n${members.join('')}};\n`;
}

/** Returns the binary's bytes, or throws with the reason. */
function compile({ Training, FeatureInfo, Cell, HistogramTask, PartitionTask }) {
  const linkFlags = LINK_FLAGS[process.platform];
  if (!linkFlags || !['x64', 'arm64'].includes(process.arch))
    throw new Error(`it does not support ${process.platform} on ${process.arch}.`);
  const headers = join(dirname(process.execPath), '../include/node');
  if (!existsSync(join(headers, 'node_api.h'))) throw new Error(`${headers} has no node_api.h.`);
  const folder = mkdtempSync(join(tmpdir(), 'tfjs-ensemble-addon-'));
  try {
    const structs = Object.entries({ Training, FeatureInfo, Cell, HistogramTask, PartitionTask });
    writeFileSync(join(folder, 'layouts.h'), structs.map(declare).join(''));
    const [compiler, ...ownFlags] = (process.env.CXX || 'c++').trim().split(/\s+/);
    const files = [join(simd, 'native/addon.cc'), '-o', join(folder, FILE)];
    const { error, status } = spawnSync(
      compiler,
      [...FLAGS, ...linkFlags, ...ownFlags, '-I', headers, '-I', folder, ...files],
      { stdio: ['ignore', 'ignore', 'inherit'] },
    );
    if (status !== 0) throw new Error(`${compiler} ${error ? 'could not be run' : 'failed'}.`);
    return readFileSync(join(folder, FILE));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Writes the binary beside the engine's sources, and returns what the loader checks it against. */
export function buildAddon(layouts) {
  // Writing over the old file would crash a process that has it open.
  rmSync(join(simd, FILE), { force: true });
  try {
    const binary = compile(layouts);
    writeFileSync(join(simd, FILE), binary);
    const sha256 = createHash('sha256').update(binary).digest('hex');
    return { file: FILE, target: `${process.platform}-${process.arch}`, sha256 };
  } catch (error) {
    // A user's install from git builds too, and must not fail. In CI, test/addon.test.ts does.
    console.warn(`Building without the native addon: ${error.message}`);
    return undefined;
  }
}
