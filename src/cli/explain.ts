import { EnsembleError } from '../core/errors.js';
import type { AnyModel } from '../ensemble/rebuild.js';
import { shapValues } from '../explain/shap.js';
import { formatCount } from '../plot/format.js';
import { isCompact } from '../tree/leaf-values.js';
import { startBackend } from './backend.js';
import { collect, readExamples } from './examples.js';
import { checkFiles } from './files.js';
import type { Roles } from './flags.js';
import { type Importances, shuffledImportances, treeImportances } from './importances.js';
import { checkQueries, ifSupported } from './models.js';
import { checkRoles, withFileNames, withModelTable } from './open-data.js';
import { openModel } from './open-model.js';
import { writeRecords } from './records.js';
import { type RowFlags, writeRowResults } from './row-results.js';
import { quantilesOf } from './scores.js';
import { startSample } from './split.js';
import { aligned, formatScore, print, say } from './terminal.js';
import { invalidOption } from './wording.js';

type ExplainFlags = RowFlags & Partial<Roles>;

/** The most rows for permutation importance, which predicts them five times for each feature. */
const SHUFFLED_ROWS = 20_000;
const VALUES_PER_BATCH = 2 ** 17;
const BAR_LENGTH = 30;

function refuse(model: AnyModel, what: string): EnsembleError {
  const fix = 'Give a data file and --target, to measure importance by shuffling.';
  const fault = model.fitted.predictor.trees.some(isCompact)
    ? 'is compact, and so lacks the counts and gains that explain it'
    : `has no ${what}`;
  return new EnsembleError('INVALID_MODEL', `This ${model.algorithm.name} ${fault}. ${fix}`);
}

async function showImportances(result: Importances, flags: ExplainFlags): Promise<void> {
  const { type, metric, meaning, importances } = result;
  if (flags.out !== undefined) {
    const rows = importances.map((each) => Object.values(each));
    return writeRecords(
      Object.keys(importances[0]),
      async function* () {
        yield rows;
      },
      flags,
    );
  }
  const most = importances[0].importance;
  const rows = importances.map(({ feature, importance }) => [
    feature,
    formatScore(importance),
    '█'.repeat(importance > 0 ? Math.round((BAR_LENGTH * importance) / most) : 0),
  ]);
  print(flags, { type, metric, importances }, [`Each feature's ${meaning}:`, '', ...aligned(rows)]);
}

async function writeShap(model: AnyModel, path: string, flags: ExplainFlags): Promise<void> {
  const empty = await ifSupported(() => shapValues(model, []));
  if (!empty) throw refuse(model, 'SHAP values, since it is not a sum of its own trees');
  const { baseValues } = empty;
  const names = model.task === 'classification' ? model.classes : quantilesOf(model);
  // A binary booster has one output, which belongs to the second class.
  const outputs = names?.slice(-baseValues.length) ?? [...baseValues.keys()];
  const named = model.task === 'classification' || outputs.length > 1;
  const features = model.features.map(({ name }) => `shap_${name}`);
  const rows = await writeRowResults(model, path, flags, {
    header: [...(named ? ['output'] : []), 'base_value', ...features],
    batchRows: Math.ceil(VALUES_PER_BATCH / (features.length * outputs.length)),
    lines: async (x) =>
      (await shapValues(model, x)).values.flatMap((row) =>
        row.map((values, k) => [...(named ? [outputs[k]] : []), baseValues[k], ...values]),
      ),
  });
  say(`Explained ${formatCount(rows, 'row')} on engine simd. Each line adds up to the raw output.`);
}

export async function explain(
  modelPath: string,
  path: string | undefined,
  flags: ExplainFlags,
): Promise<void> {
  const { target, group, keep } = flags;
  await checkFiles([modelPath, path ?? []].flat(), { '--out': flags.out });
  if (path === undefined && (target !== undefined || keep))
    throw invalidOption(`${keep ? '--keep' : '--target'} needs a data file after the model.`);
  if (target === undefined ? group !== undefined : keep)
    throw invalidOption(
      keep ? '--keep is for SHAP values: leave out --target.' : '--group needs --target.',
    );
  await startBackend();
  const { model } = await openModel(modelPath, flags);
  if (path === undefined) {
    const result = await treeImportances(model);
    if (!result) throw refuse(model, 'trees of its own');
    return showImportances(result, flags);
  }
  if (target === undefined) return writeShap(model, path, flags);
  checkQueries(model, group);
  await withModelTable(model, path, flags, async ({ table, features, notes }) => {
    const data = { table, features, ...withFileNames({ target, group }, table) };
    const { missing } = checkRoles(table, data, notes);
    const sample = await collect(
      readExamples(data, startSample(table.rows - missing, SHUFFLED_ROWS)),
    );
    await showImportances(await shuffledImportances(model, data, sample), flags);
  });
}
