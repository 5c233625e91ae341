// npm run bench:mpi -- [--repeats 3] [--hosts] [--memory]
// `tall` as a stream, on one process and on MPI ranks. `--hosts` adds two network namespaces that are joined
// by a link of 1 Gbit/s, which needs root and iproute2. `--memory` instead runs 2 rounds on 10M rows.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { here, printTable } from './measure.mjs';
import { generate, WORKLOADS } from './workloads.mjs';

const { values: flags } = parseArgs({
  options: {
    repeats: { type: 'string', default: '3' },
    hosts: { type: 'boolean' },
    memory: { type: 'boolean' },
  },
});
const env = { ...process.env, PATH: `${here('../.tools/mpich/bin')}:${process.env.PATH}` };
const run = ([program, ...words], more) =>
  execFileSync(program, words, { env: { ...env, ...more }, encoding: 'utf8' });
const shell = (line) => run(line.split(' '));

const folder = mkdtempSync(join(tmpdir(), 'mpi-'));
for (const [name, values] of Object.entries(generate(WORKLOADS.tall)))
  writeFileSync(join(folder, name), values);
const rank = (threads, rows = 0.8 * WORKLOADS.tall.rows, trees = WORKLOADS.tall.trees) => [
  process.execPath,
  here('mpi-rank.mjs'),
  folder,
  rows,
  threads,
  trees,
];

function measure(name, repeats, command, more) {
  const runs = Array.from({ length: repeats }, () => JSON.parse(run(command, more)));
  const median = runs.sort((a, b) => a.seconds - b.seconds)[repeats >> 1];
  const cells = Object.entries(median).map(([key, value]) => [key, value.toFixed?.(2) ?? value]);
  return { on: name, ...Object.fromEntries(cells) };
}

function onTwoHosts() {
  const hosts = ['ensemble0', 'ensemble1'];
  try {
    for (const host of hosts) shell(`ip netns add ${host}`);
    shell(`ip link add wire netns ${hosts[0]} type veth peer name wire netns ${hosts[1]}`);
    for (const [at, host] of hosts.entries()) {
      shell(`ip -n ${host} address add 10.77.0.${at + 1}/24 dev wire`);
      for (const link of ['lo', 'wire']) shell(`ip -n ${host} link set ${link} up`);
      shell(`tc -n ${host} qdisc add dev wire root tbf rate 1gbit burst 32kb latency 50ms`);
    }
    // UCX ignores a link until the kernel reports its carrier.
    shell('sleep 2');
    const [first, second] = hosts.map((host) => ['-n', 1, 'ip', 'netns', 'exec', host, ...rank(1)]);
    // These keep MPICH from using the memory that the two namespaces still share.
    const overTcp = {
      MPIR_CVAR_NOLOCAL: '1',
      FI_PROVIDER: 'tcp',
      FI_TCP_IFACE: 'wire',
      UCX_TLS: 'tcp,self',
      UCX_NET_DEVICES: 'wire',
    };
    const result = measure('2 hosts × 1 thread', 1, ['mpiexec', ...first, ':', ...second], overTcp);
    console.log(
      `One host sent ${shell(`ip netns exec ${hosts[0]} cat /sys/class/net/wire/statistics/tx_bytes`).trim()} bytes.`,
    );
    return result;
  } finally {
    for (const host of hosts) shell(`ip netns delete ${host}`);
  }
}

try {
  const repeats = Number(flags.repeats);
  const rows = flags.memory
    ? [1, 2, 4].map((ranks) =>
        measure(`${ranks} ranks`, 1, ['mpiexec', '-n', ranks, ...rank(1, 1e7, 2)]),
      )
    : [
        measure('1 process × 2 threads', repeats, rank(2)),
        measure('2 ranks × 1 thread', repeats, ['mpiexec', '-n', 2, ...rank(1)]),
      ];
  printTable(rows);
  if (flags.hosts) printTable([onTwoHosts()]);
} finally {
  rmSync(folder, { recursive: true });
}
