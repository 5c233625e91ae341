import { execFileSync } from 'node:child_process';
import { expect, test, vi } from 'vitest';
import { TaskQueue } from '../src/engine/simd/task-queue.js';
import { GradientBoostingClassifier, GradientBoostingRegressor } from '../src/index.js';
import { pretendCores, runningWorkers } from './helpers/cores.js';
import { mixedData, normalData } from './helpers/data.js';

/** Counts the tasks that the calling thread did not run itself. */
function watchWorkers() {
  const counts = { byWorkers: 0 };
  const { publish, runOne } = TaskQueue.prototype;
  const patched = {
    publish(kernel, job, tasks, threads) {
      counts.byWorkers += tasks;
      publish.call(this, kernel, job, tasks, threads);
    },
    runOne() {
      const ran = runOne.call(this);
      counts.byWorkers -= Number(ran);
      return ran;
    },
  };
  Object.assign(TaskQueue.prototype, patched);
  return { counts, restore: () => Object.assign(TaskQueue.prototype, { publish, runOne }) };
}

const mixed = mixedData(80_000);
const wide = normalData(8000, 70);
const sampleWeight = mixed.x.map((_, row) => 1 + (row % 5) / 3);

test.each([
  ['weighted multiclass', GradientBoostingClassifier, [mixed.x, mixed.three, { sampleWeight }]],
  ['regression', GradientBoostingRegressor, [mixed.x, mixed.amount]],
  ['wide binary', GradientBoostingClassifier, [wide.x, wide.y]],
])('%s gives identical models on 1, 2 and 5 threads', async (_, Model, data) => {
  pretendCores(5);
  const results = [];
  for (const threads of [1, 2, 5]) {
    const model = new Model({ nEstimators: 20, threads, engine: 'simd' });
    // A job does not wait for workers, so fit again until they have started and taken part.
    for (let byWorkers = 0, tries = 0; tries === 0 || (threads > 1 && byWorkers < 100); tries++) {
      expect(tries).toBeLessThan(20);
      const { counts, restore } = watchWorkers();
      await model.fit(...data).finally(restore);
      byWorkers = counts.byWorkers;
    }
    expect(model.trainingInfo.threads).toBe(threads);
    results.push(
      JSON.stringify([model.toJSON().model, (await model.predictMatrix(data[0])).data.join()]),
    );
  }
  expect(results[1] === results[0] && results[2] === results[0]).toBe(true);
});

test('a fit that asks for more threads than there are cores starts a worker for each other core', async () => {
  pretendCores(3);
  await vi.waitFor(() => expect(runningWorkers()).toEqual([]), 30_000);
  const model = new GradientBoostingRegressor({ nEstimators: 2, threads: 64 });
  await model.fit(wide.x, wide.y);
  expect([model.trainingInfo.threads, runningWorkers().length]).toEqual([3, 2]);
});

test('by default, workers start only once a process has had enough work', () => {
  const program = `
    import { GradientBoostingRegressor } from 'tfjs-ensemble';
    process.getBuiltinModule('node:os').availableParallelism = () => 3;
    const x = { data: Float32Array.from({ length: 400_000 }, (_, at) => at % 7), shape: [20_000, 20] };
    const y = x.data.slice(0, 20_000);
    const fit = () => new GradientBoostingRegressor({ maxLeaves: 2 }).fit(x, y);
    console.log([await fit(), await fit()].map(({ trainingInfo }) => trainingInfo.threads).join());`;
  const printed = execFileSync(process.execPath, ['--input-type=module', '-e', program]);
  expect(String(printed).trim()).toBe('1,3');
});
