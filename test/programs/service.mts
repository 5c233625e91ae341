// Trains a churn model on typed records, saves it, and answers requests with it.
import assert from 'node:assert/strict';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as te from 'tfjs-ensemble';
import { loadModelFile, saveModelFile } from 'tfjs-ensemble/node';

export interface Customer {
  age: number;
  plan: 'free' | 'pro' | 'team';
  income?: number | null;
  joined: Date;
}
export type Outcome = 'left' | 'stayed';

const customers: readonly Customer[] = Array.from({ length: 600 }, (_, i) => ({
  age: 18 + ((i * 37) % 60),
  plan: i % 7 < 3 ? 'free' : i % 7 < 6 ? 'pro' : 'team',
  income: i % 11 === 0 ? null : 20_000 + ((i * 7919) % 60_000),
  joined: new Date(Date.UTC(2024, 0, 1 + (i % 365))),
}));
const outcomes = customers.map(
  ({ age, plan }, i): Outcome =>
    (plan === 'free' && age < 55) !== (i % 19 === 0) ? 'left' : 'stayed',
);
export const { xTrain, xTest, yTrain, yTest } = te.trainTestSplit(customers, outcomes, {
  stratify: true,
});

export const model = new te.GradientBoostingClassifier<Outcome>({
  nEstimators: 500,
  earlyStoppingRounds: 5,
  classWeight: { left: 1.2, stayed: 1 },
});
await model.fit(xTrain, yTrain, { validation: { x: xTest, y: yTest } });
export const { engine, history } = model.trainingInfo;
assert.equal(engine, 'simd');
assert.equal(history.length, model.bestIteration + 5);

const predicted: Outcome[] = await model.predict(xTest);
const probabilities = await model.predictProba(xTest);
assert(te.accuracy(yTest, predicted) > 0.9 && te.f1(yTest, predicted, { positive: 'left' }) > 0.85);
assert(te.rocAuc(yTest, probabilities) > 0.85);
assert(te.logLoss(yTest, probabilities, { classes: model.classes }) < 0.35);
export const confusion = te.confusionMatrix(yTest, predicted);
assert.equal(confusion[0]?.[0], predicted.filter((p, i) => p === 'left' && p === yTest[i]).length);

const folder = await mkdtemp(join(tmpdir(), 'service-'));
await saveModelFile(model, join(folder, 'churn.bin'));
export const served = await loadModelFile(join(folder, 'churn.bin'), { task: 'classification' });
await rm(folder, { recursive: true });

export async function handle(request: Request): Promise<Response> {
  const body: unknown = await request.json();
  if (typeof body !== 'object' || body === null) return new Response(null, { status: 400 });
  const [outcome] = served.predictSync([body]);
  return Response.json({ outcome, shares: served.predictProbaSync([body])[0] });
}
const form = { age: '25', plan: 'free', income: null, joined: '2024-03-01' };
const body = JSON.stringify(form);
const response = await handle(new Request('http://localhost/', { method: 'POST', body }));
const [shares] = await model.predictProba([{ ...form, age: 25, joined: new Date(form.joined) }]);
assert.deepEqual(await response.json(), { outcome: 'left', shares });

// The nightly job retrains whatever was deployed, with other options.
export const retrained = await served.clone({ nEstimators: 7, seed: 1 }).fit(xTrain, yTrain);
assert(retrained.nTrees <= 7 && (await retrained.score(xTest, yTest)) > 0.85);
const copy = te.fromJSON(JSON.stringify(model));
export const [blank, settings, answers] = [copy.clone(), copy.options, await copy.predict(xTest)];
assert.deepEqual(answers, predicted);
assert(copy instanceof te.GradientBoostingClassifier);
assert.equal(copy.bestIteration, model.bestIteration);
assert.equal(copy.clone({ learningRate: 0.3 }).options.learningRate, 0.3);
console.log('ok');
