// A fault ends in one error, leaks nothing, and leaves the next job working.
import * as tf from '@tensorflow/tfjs';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { Workspace } from '../src/engine/simd/workspace.js';
import * as library from '../src/index.js';
import { abortEverywhere } from './helpers/abort.js';
import { pretendCores, runningWorkers } from './helpers/cores.js';
import { mixedData, normalData, range } from './helpers/data.js';

const { GradientBoostingClassifier, RandomForestClassifier } = library;
const { x, three } = mixedData(200);
const wide = normalData(8000, 70);
const booster = (options) =>
  new GradientBoostingClassifier({ nEstimators: 2, maxLeaves: 4, ...options });
const forest = (options) => new RandomForestClassifier({ nEstimators: 2, ...options });
const coded = (code) => expect.objectContaining({ name: 'EnsembleError', code });

let expectNoLeak;
let leases;
beforeEach(() => {
  const tensors = tf.memory().numTensors;
  const releases = vi.spyOn(Workspace.prototype, 'release');
  leases = vi.spyOn(Workspace, 'lease');
  expectNoLeak = () =>
    expect([tf.memory().numTensors, releases.mock.calls.length]).toEqual([
      tensors,
      leases.mock.calls.length,
    ]);
});
afterEach(() => {
  try {
    expectNoLeak();
  } finally {
    vi.restoreAllMocks();
  }
});

const MODELS = {
  'early stopping': () => booster({ earlyStoppingRounds: 1, step: 'lineSearch' }),
  'a forest': () => forest({ oob: true }),
  'a forest on tensors': () => forest({ oob: true, maxDepth: 1, maxBins: 4, engine: 'tensor' }),
  AdaBoost: () => new library.AdaBoostClassifier({ nEstimators: 2 }),
  bagging: () => new library.BaggingClassifier({ nEstimators: 2, estimator: booster() }),
  'a linear model': () => new library.LogisticRegression({ l2: 1000 }),
  voting: () => new library.VotingClassifier({ estimators: [forest(), booster()] }),
  stacking: () =>
    new library.StackingClassifier({ estimators: [forest()], finalEstimator: booster(), cv: 2 }),
};

describe.each(Object.entries(MODELS))('%s', (_, create) => {
  test('is unchanged by an abort at any moment, and then fits as if alone', async () => {
    const model = create();
    const moments = await abortEverywhere(
      (signal) => model.fit(x, three, { signal }),
      () => {
        expectNoLeak();
        expect(() => model.features).toThrow(coded('NOT_FITTED'));
      },
    );
    expect(moments).toBeGreaterThan(5);
    expect(model.toJSON()).toEqual((await create().fit(x, three)).toJSON());
  });

  test('passes on whatever onProgress throws, and keeps the fit before', async () => {
    const model = await create().fit(x, three);
    const before = JSON.stringify(model);
    for (const thrown of [new RangeError('mine'), undefined]) {
      const onProgress = () => {
        tf.tidy(() => void model.predictTensor(tf.zeros([1, 4]), { engine: 'tensor' }));
        throw thrown;
      };
      await expect(model.fit(x.toReversed(), three, { onProgress })).rejects.toBe(thrown);
    }
    expect(JSON.stringify(model)).toBe(before);
    model.dispose();
  });
});

describe('an abort', () => {
  const batches = () =>
    range(2).map((half) => ({
      xs: x.slice(100 * half, 100 * half + 100),
      ys: three.slice(100 * half, 100 * half + 100),
    }));
  test.each([
    ['fitDataset', (model, signal) => model.fitDataset(batches, { signal })],
    ['predict', (model, signal) => model.predict(x, { signal })],
    ['shapValues', (model, signal) => library.shapValues(model, x, { signal })],
    [
      'partialDependence',
      (model, signal) => library.partialDependence(model, x, 'steps', { signal }),
    ],
    [
      'permutationImportance',
      (model, signal) => library.permutationImportance(model, x, three, { nRepeats: 1, signal }),
    ],
    [
      'randomSearch',
      (model, signal) => library.randomSearch(model, { l2: [2] }, x, three, { cv: 2, signal }),
    ],
  ])('stops %s at any moment', async (_, job) => {
    const model = await booster().fit(x, three);
    expect(await abortEverywhere((signal) => job(model, signal), expectNoLeak)).toBeGreaterThan(1);
  });

  test('by a timer stops a fit', async () => {
    const attempt = booster({ nEstimators: 1e6 }).fit(wide.x, wide.y, {
      signal: AbortSignal.timeout(200),
    });
    await expect(attempt).rejects.toMatchObject({ name: 'TimeoutError' });
  });

  test('stops the wait for a stalled source, which is closed when it moves again', async () => {
    const controller = new AbortController();
    let resume;
    let closed = false;
    async function* stalling() {
      try {
        await new Promise((resolve) => {
          resume = resolve;
          setTimeout(() => controller.abort('enough'));
        });
        yield* batches();
      } finally {
        closed = true;
      }
    }
    await expect(booster().fitDataset(stalling, { signal: controller.signal })).rejects.toBe(
      'enough',
    );
    resume();
    await vi.waitFor(() => expect(closed).toBe(true));
  });
});

test('dispose during onProgress frees the fit before too', async () => {
  const model = await booster().fit(x, three);
  await model.predict(x, { engine: 'tensor' });
  const onProgress = () => Promise.reject(model.dispose() ?? 'enough');
  await expect(model.fit(x, three, { onProgress })).rejects.toBe('enough');
  expectNoLeak();
});

describe('workers', () => {
  test.each([
    ['booster', () => booster({ nEstimators: 3, threads: 3 })],
    ['forest', () => forest({ nEstimators: 30, maxDepth: 3, threads: 3 })],
  ])('one that dies ends a %s with an error, and the others with it', async (_, create) => {
    pretendCores(3);
    const model = create();
    let workers;
    const onProgress = ({ iteration }) => {
      if (iteration > 1) return undefined;
      workers = runningWorkers();
      return workers[0].terminate();
    };
    await expect(model.fit(wide.x, wide.y, { onProgress })).rejects.toEqual(coded('ENGINE_FAILED'));
    await vi.waitFor(
      () => expect(workers.map(({ threadId }) => threadId)).toEqual([-1, -1]),
      30_000,
    );
    expect((await model.fit(wide.x, wide.y)).nTrees).toBe(model.options.nEstimators);
  });

  test('one that cannot start ends the fit with an error, and those that did', async () => {
    const threads = process.getBuiltinModule('node:worker_threads');
    const { Worker } = threads;
    const started = [];
    pretendCores(4);
    threads.Worker = class extends Worker {
      constructor(...args) {
        if (started.length === 2) throw new Error('EAGAIN');
        super(...args);
        started.push(this);
      }
    };
    const model = booster({ threads: 4 });
    await expect(
      model.fit(x, three).finally(() => Object.assign(threads, { Worker })),
    ).rejects.toEqual(coded('ENGINE_FAILED'));
    await vi.waitFor(
      () => expect(started.map(({ threadId }) => threadId)).toEqual([-1, -1]),
      30_000,
    );
    expect((await model.fit(x, three)).trainingInfo.threads).toBe(4);
  });
});

describe('fits at once', () => {
  test('of different models each end as if alone, though one is aborted', async () => {
    const creators = Object.values(MODELS);
    const controller = new AbortController();
    const doomed = booster().fit(x, three, {
      signal: controller.signal,
      onProgress: () => controller.abort('enough'),
    });
    const [failure, ...results] = await Promise.allSettled([
      doomed,
      ...creators.map((create) => create().fit(x, three)),
    ]);
    expect(failure.reason).toBe('enough');
    for (const [index, { value }] of results.entries())
      expect(value.toJSON()).toEqual((await creators[index]().fit(x, three)).toJSON());
  });

  test('of one model are refused, and the first goes on', async () => {
    const model = booster();
    const first = model.fit(x, three);
    await expect(model.fit(wide.x, wide.y)).rejects.toEqual(coded('ALREADY_FITTING'));
    expect((await first).classes).toEqual([-1, 0, 1]);
  });

  test('of one model are allowed once the first is aborted, even if that ends last', async () => {
    const model = booster();
    const controller = new AbortController();
    const onProgress = async ({ iteration, total }) => {
      if (iteration < total) return;
      controller.abort('enough');
      await model.fit(x, three.map(String));
    };
    await expect(model.fit(x, three, { signal: controller.signal, onProgress })).rejects.toBe(
      'enough',
    );
    expect(model.classes).toEqual(['-1', '0', '1']);
  });
});
