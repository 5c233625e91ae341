import { afterEach, expect, test, vi } from 'vitest';
import { Runner } from '../src/engine/simd/protocol.js';
import { Team } from '../src/engine/simd/team.js';
import { GradientBoostingClassifier, GradientBoostingRegressor } from '../src/index.js';
import { mixedData, normalData } from './helpers/data.js';

afterEach(() => vi.restoreAllMocks());

/** Counts the tasks that the calling thread did not run itself. */
function watchWorkers() {
  const counts = { byWorkers: 0 };
  const { publish, runOne } = Runner.prototype;
  const patched = {
    publish(kernel, job, tasks) {
      counts.byWorkers += tasks;
      publish.call(this, kernel, job, tasks);
    },
    runOne() {
      const ran = runOne.call(this);
      counts.byWorkers -= Number(ran);
      return ran;
    },
  };
  Object.assign(Runner.prototype, patched);
  return { counts, restore: () => Object.assign(Runner.prototype, { publish, runOne }) };
}

const mixed = mixedData(80_000);
const wide = normalData(8000, 70);
const sampleWeight = mixed.x.map((_, row) => 1 + (row % 5) / 3);

test.each([
  ['weighted multiclass', GradientBoostingClassifier, [mixed.x, mixed.three, { sampleWeight }]],
  ['regression', GradientBoostingRegressor, [mixed.x, mixed.amount]],
  ['wide binary', GradientBoostingClassifier, [wide.x, wide.y]],
])('%s gives identical models on 1, 2 and 5 threads', async (_, Model, data) => {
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

test('fit lets timers run, so that one can abort it', async () => {
  const model = new GradientBoostingClassifier({ nEstimators: 1e6 });
  await expect(
    model.fit(wide.x, wide.y, { signal: AbortSignal.timeout(200) }),
  ).rejects.toMatchObject({ name: 'TimeoutError' });
});

test('a worker that dies ends the fit with an error, and the next fit works', async () => {
  const lease = vi.spyOn(Team, 'lease');
  const model = new GradientBoostingClassifier({ nEstimators: 3, threads: 3 });
  const onProgress = () => lease.mock.results.at(-1).value.workers[0].terminate();
  await expect(model.fit(wide.x, wide.y, { onProgress })).rejects.toMatchObject({
    code: 'ENGINE_FAILED',
  });
  expect((await model.fit(wide.x, wide.y)).nTrees).toBe(3);
});

test('a job too large for WebAssembly is refused with the bytes it needs', async () => {
  const y = mixed.x.map((_, row) => row % 4000);
  const attempt = new GradientBoostingClassifier().fit(mixed.x, y);
  await expect(attempt).rejects.toMatchObject({
    code: 'OUT_OF_MEMORY',
    message: expect.stringMatching(/needs \d{10} bytes/),
  });
});
