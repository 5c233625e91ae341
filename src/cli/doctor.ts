import { fork } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism, totalmem } from 'node:os';
import { messageOf } from '../core/errors.js';
import { loadMpi } from '../mpi/library.js';
import { BACKENDS, type BackendName, installCommand } from '../node/backends.js';
import type { CommonFlags } from './flags.js';
import type { Finding } from './probe.js';
import { aligned, print } from './terminal.js';

const TIMEOUT_SECONDS = 60;

const DRIVER_REMEDY =
  process.platform === 'linux'
    ? "install libvulkan1 and your GPU's Vulkan driver"
    : "install or update your GPU's driver";

async function probeInChild(backend: BackendName): Promise<Finding> {
  const child = fork(process.argv[1], ['doctor', '--probe', backend], {
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    timeout: TIMEOUT_SECONDS * 1000,
    killSignal: 'SIGKILL',
  });
  let finding: Finding | undefined;
  child.on('message', (message: Finding) => {
    finding = message;
  });
  const [code, signal] = await once(child, 'close');
  const problem = child.killed
    ? `It gave no answer in ${TIMEOUT_SECONDS} seconds.`
    : `It crashed, with ${signal ?? `exit status ${code}`}.`;
  return finding ?? { works: false, problem };
}

function remedyFor(backend: BackendName, { works, absent, adapter }: Finding): string | undefined {
  if (works) return adapter?.software ? DRIVER_REMEDY : undefined;
  return backend === 'webgpu' && !absent ? DRIVER_REMEDY : installCommand(backend);
}

function detailOf({ works, engine, adapter, absent, problem = '' }: Finding): string {
  if (!works) return absent ? 'not installed' : problem;
  const kind = adapter?.software ? 'a software adapter, not a GPU, and slower than cpu' : 'a GPU';
  return `trees train on engine ${engine}${adapter ? `; ${adapter.name} is ${kind}` : ''}`;
}

export async function doctor(flags: CommonFlags): Promise<void> {
  const backends = await Promise.all(
    BACKENDS.map(async (name) => {
      const finding = await probeInChild(name);
      return { name, ...finding, remedy: remedyFor(name, finding) };
    }),
  );
  const gpu = backends.some(({ adapter }) => adapter && !adapter.software);
  const kernels = backends.find((each) => each.kernels)?.kernels;
  const mpi = await loadMpi().then(
    ({ version, path }) => ({ works: true, detail: `${version}, at ${path}` }),
    (error) => ({ works: false, detail: messageOf(error) }),
  );
  const { version: node, platform, arch } = process;
  const [cores, memory] = [availableParallelism(), totalmem()];
  print(flags, { node, platform, arch, cores, memory, kernels, gpu, backends, mpi }, [
    `Node ${node} on ${platform} ${arch}, ${cores} cores, ${(memory / 2 ** 30).toFixed(1)} GiB`,
    ...(kernels ? [`Engine simd runs ${kernels.name} kernels: ${kernels.detail}`] : []),
    '',
    ...aligned(
      backends.flatMap((each) => [
        [each.name, each.works ? 'works' : 'no', detailOf(each)],
        ...(each.remedy ? [['', '', `to get ${each.works ? 'a GPU' : 'it'}: ${each.remedy}`]] : []),
      ]),
    ),
    '',
    `For --mpi: ${mpi.detail}`,
    '',
    gpu
      ? 'To train on the GPU, pass --backend webgpu.'
      : 'No GPU is usable. Trees train on the CPU by default, and need no --backend.',
  ]);
}
