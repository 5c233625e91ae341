import { DriftCounter } from '../explain/drift.js';
import { formatCount } from '../plot/format.js';
import { featuresOf } from './examples.js';
import { checkFiles } from './files.js';
import type { ModelFlags, ReadingFlags } from './flags.js';
import { withModelTable } from './open-data.js';
import { openModel } from './open-model.js';
import { aligned, print } from './terminal.js';

/** The customary limits of the population stability index. */
const verdictOf = (psi: number): string =>
  psi > 0.25 ? 'large move' : psi > 0.1 ? 'some move' : '';
const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;

export async function drift(
  modelPath: string,
  path: string,
  flags: ModelFlags & ReadingFlags,
): Promise<void> {
  await checkFiles([modelPath, path], {});
  const { model } = await openModel(modelPath, flags);
  const counter = new DriftCounter(model);
  await withModelTable(model, path, flags, async ({ table, features }) => {
    for await (const batch of table.batches()) await counter.add(featuresOf(batch, features));
    const drifts = counter.result();
    const lines = drifts.map(({ feature, psi, missing, unseen, outOfRange }) => [
      feature,
      psi.toFixed(3),
      ...[missing, unseen, outOfRange].map(percent),
      verdictOf(psi),
    ]);
    print(flags, { rows: table.rows, features: drifts }, [
      `${formatCount(table.rows, 'row')} of ${path}, beside the model's training rows:`,
      '',
      ...aligned([['', 'PSI', 'missing', 'unseen', 'out of range', ''], ...lines]),
    ]);
  });
}
