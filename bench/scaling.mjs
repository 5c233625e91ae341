// node bench/scaling.mjs [workload]
// What limits a fit on more threads: the share of a one-thread fit that other threads cannot take,
// and the CPU that is lost by asking for more threads than there are cores.
import { Session } from 'node:inspector/promises';
import { availableParallelism } from 'node:os';
import { createModel } from './measure.mjs';
import { generate, split, WORKLOADS } from './workloads.mjs';

const workload = WORKLOADS[process.argv[2] ?? 'tall10'];
const { x, y } = split(generate(workload)).train;

async function cpuSeconds(threads) {
  const before = process.cpuUsage();
  await createModel(workload, { threads }).fit(x, y);
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1e6;
}

/** Any thread may run what is under `TaskQueue.runOne`. The calling thread alone runs the rest. */
async function serialShare() {
  const session = new Session();
  session.connect();
  await session.post('Profiler.enable');
  await session.post('Profiler.start');
  await createModel(workload, { threads: 1 }).fit(x, y);
  const { profile } = await session.post('Profiler.stop');
  const nodes = new Map(profile.nodes.map((node) => [node.id, node]));
  const serialSamples = ({ callFrame, hitCount, children = [] }) =>
    callFrame.functionName === 'runOne'
      ? 0
      : children.reduce((total, id) => total + serialSamples(nodes.get(id)), hitCount);
  return serialSamples(profile.nodes[0]) / profile.samples.length;
}

const share = await serialShare();
const limit = 1 / (share + (1 - share) / 16);
console.log(`Serial share on one thread: ${(100 * share).toFixed(1)}%.`);
console.log(`By Amdahl's law, that allows 16 threads ${limit.toFixed(1)} times the speed of one.`);
const cores = availableParallelism();
const [matched, excess] = [await cpuSeconds(cores), await cpuSeconds(32 * cores)];
console.log(
  `CPU seconds: ${matched.toFixed(1)} for ${cores} threads, and ${excess.toFixed(1)} when ${32 * cores} are asked for.`,
);
