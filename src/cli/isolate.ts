// The `isolate` command: fits an isolation forest, whose predictions are anomaly scores.
import { invalidData, quoteName } from '../core/errors.js';
import { IsolationForest } from '../ensemble/isolation/index.js';
import { saveModelFile } from '../node/model-file.js';
import { formatCount } from '../plot/format.js';
import { gatherColumns } from '../table/columns.js';
import { reasonToLeaveOut } from '../table/leave-out.js';
import { checkFiles } from './files.js';
import type { CommonFlags, ReadingFlags } from './flags.js';
import { withTable } from './open-data.js';
import { print } from './terminal.js';

interface IsolateFlags extends CommonFlags, ReadingFlags {
  readonly out: string;
  readonly nEstimators?: number;
  readonly sampleSize?: number;
  readonly seed?: number;
}

export async function isolate(path: string, flags: IsolateFlags): Promise<void> {
  const { out, nEstimators, sampleSize, seed, types = {} } = flags;
  const forest = new IsolationForest({ nEstimators, sampleSize, seed });
  await checkFiles([path], { '--out': out });
  await withTable(path, flags, {}, async (table, notes) => {
    const columns = await gatherColumns(table, {});
    for (const column of table.schema) {
      const reason = !Object.hasOwn(types, column.name) && reasonToLeaveOut(column, table);
      if (!reason) continue;
      notes.add(`Left out column ${quoteName(column.name)}: ${reason}.`);
      delete columns[column.name];
    }
    const features = Object.keys(columns);
    if (features.length === 0) throw invalidData('The file has no column to learn from.');
    await saveModelFile(await forest.fit({ columns }), out);
    print(flags, { out, rows: table.rows, features }, [
      `Saved ${out}, fitted to ${formatCount(table.rows, 'row')}. Its predictions are anomaly scores, from 0 to 1.`,
    ]);
  });
}
