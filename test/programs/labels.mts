// Gets the type of its labels back from a fit and from a saved model.
import assert from 'node:assert/strict';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as te from 'tfjs-ensemble';
import { exportOnnx } from 'tfjs-ensemble/interop';
import { saveModelFile } from 'tfjs-ensemble/node';

type Equal<A, B> = [A] extends [B]
  ? [B] extends [A]
    ? 0 extends 1 & A
      ? false
      : true
    : false
  : false;
function hasType<Expected>() {
  return <Actual,>(_: Actual, isEqual: Equal<Actual, Expected>) => assert(isEqual);
}

interface Flower {
  readonly width: number;
  readonly soil?: 'clay' | 'sand' | undefined;
}
const flowers = Array.from(
  { length: 80 },
  (_, width): Flower => ({ width, soil: width % 2 ? 'clay' : 'sand' }),
);
const sizes = flowers.map(({ width }): 'large' | 'small' => (width > 40 ? 'large' : 'small'));

export const model = await new te.GradientBoostingClassifier({ nEstimators: 5 }).fit(
  flowers,
  sizes,
);
hasType<('large' | 'small')[]>()(await model.predict(flowers), true);
hasType<('large' | 'small')[]>()(model.predictSync(flowers), true);
hasType<('large' | 'small')[]>()(te.compact(model).predictSync(flowers), true);
hasType<'large' | 'small'>()(model.classes[0], true);
hasType<number>()(model.bestIteration, true);
const digits = await model.clone().fit(
  flowers,
  Int32Array.from(sizes, (size) => size.length),
);
hasType<number[]>()(digits.predictSync(flowers), true);
const flags = await new te.RandomForestClassifier().fit(
  flowers,
  sizes.map((size) => size === 'large'),
);
hasType<boolean[]>()(flags.predictSync(flowers), true);
export const vote = new te.VotingClassifier({ estimators: [model, flags] });

// A subclass may still declare one plain signature.
class Logged extends te.DecisionTreeClassifier {
  override fit(
    x: te.Input,
    y: te.Target<te.Label | bigint>,
    options?: te.FitOptions,
  ): Promise<this> {
    return super.fit(x, y, options);
  }
}
assert.deepEqual((await new Logged().fit(flowers, sizes)).classes, model.classes);

const text = JSON.stringify(model);
export const loaded = te.fromJSON<string>(text, { task: 'classification' });
hasType<string[]>()(await loaded.predict(flowers), true);
const unknown = te.fromJSON<string>(text);
if (unknown.task === 'classification') hasType<string[]>()(unknown.predictSync(flowers), true);

const folder = await mkdtemp(join(tmpdir(), 'labels-'));
for (const each of [model, loaded, unknown]) {
  await saveModelFile(each, join(folder, 'model.bin'));
  assert.deepEqual(await te.shapValues(each, flowers), await te.shapValues(model, flowers));
  assert(exportOnnx(each).length > 0 && te.featureImportances(each).length === 2);
}
const fromBytes = await te.loadModel<string>(await readFile(join(folder, 'model.bin')), {
  task: 'classification',
});
hasType<string[]>()(fromBytes.classes, true);
await rm(folder, { recursive: true });
console.log('ok');
