// npm run bench:pack -- [folder]
// Builds one archive that runs the conformance suite and the GPU benchmark on a Linux machine with
// neither Node nor a network. It carries this Node and this platform's Dawn.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { buildSync } from 'esbuild';

const NAME = 'tfjs-ensemble-gpu';
const LIMIT_MIB = 50;

const RUN = `#!/bin/sh
# ./run                              the conformance suite and the benchmark, in under 8 minutes
# ./run conformance [webgpu] [tensor] [--seconds N]
# ./run gpu [workload ...] [--runs 3] [--engines webgpu,simd,tensor] [--rounds N] [--seconds N]
cd "$(dirname "$0")" || exit
export XDG_RUNTIME_DIR="\${XDG_RUNTIME_DIR:-/tmp}"
if [ $# -eq 0 ]; then
  start=$(date +%s)
  status=0
  # Runs a program that winds up $1 seconds after the start, and is killed if it takes 30 more.
  step() {
    left=$((start + $1 - $(date +%s)))
    shift
    timeout $((left + 30)) ./node "$@" --seconds=$left || { echo "FAILED: $*"; status=1; }
  }
  step 180 conformance.mjs webgpu
  step 380 gpu.mjs
  step 440 conformance.mjs tensor
  echo "Finished in $(($(date +%s) - start)) s."
  exit $status
fi
program=$1
shift
exec ./node "$program.mjs" "$@"
`;

if (process.platform !== 'linux') throw new Error('The archive is built on Linux, for Linux.');
const folder = resolve(process.argv[2] ?? '.tools');
const stage = join(folder, NAME);
rmSync(stage, { recursive: true, force: true });
mkdirSync(stage, { recursive: true });

buildSync({
  entryPoints: ['bench/conformance.mjs', 'bench/gpu.mjs'],
  outdir: stage,
  outExtension: { '.js': '.mjs' },
  bundle: true,
  format: 'esm',
  platform: 'node',
  // One tfjs-core must serve both the bundle and the backend that useBackend loads.
  external: ['@tensorflow/tfjs-core'],
  banner: { js: "const require = (await import('node:module')).createRequire(import.meta.url);" },
});
for (const [name, main] of [
  ['tfjs-core', 'tf-core'],
  ['tfjs-backend-webgpu', 'tf-backend-webgpu'],
]) {
  const from = `node_modules/@tensorflow/${name}`;
  for (const file of ['package.json', `dist/${main}.node.js`])
    cpSync(join(from, file), join(stage, from, file));
}
for (const file of ['package.json', 'index.js', `dist/linux-${process.arch}/dawn.node`]) {
  cpSync(join('node_modules/webgpu', file), join(stage, 'node_modules/webgpu', file));
}
// The addon is beside the code that loads it, so that `simd` is timed at its best.
if (existsSync('dist/kernels.node')) cpSync('dist/kernels.node', join(stage, 'kernels.node'));
cpSync(process.execPath, join(stage, 'node'), { dereference: true });
writeFileSync(join(stage, 'run'), RUN, { mode: 0o755 });

const archive = `${stage}.tar.xz`;
execFileSync('tar', ['-I', 'xz -T0 -3', '-cf', archive, '-C', folder, NAME], { stdio: 'inherit' });
const mebibytes = statSync(archive).size / 2 ** 20;
console.log(
  `${archive}: ${mebibytes.toFixed(1)} MiB. Unpack it with tar -xf, and run ${NAME}/run.`,
);
if (mebibytes >= LIMIT_MIB) throw new Error(`The archive must stay under ${LIMIT_MIB} MiB.`);
