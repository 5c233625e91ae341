// The `calibrate` command: learns a calibration, a threshold or a conformal margin from held-out rows.
import { type CalibrateOptions, calibrate } from '../decide/calibrate.js';
import { conformalize } from '../decide/conformalize.js';
import { type TuneThresholdOptions, tuneThreshold } from '../decide/tune-threshold.js';
import type { AnyClassifier } from '../ensemble/classifier.js';
import { saveModelFile } from '../node/model-file.js';
import { collect, readExamples } from './examples.js';
import { checkFiles } from './files.js';
import type { ModelFlags, ReadingFlags, Roles } from './flags.js';
import { checkRoles, withFileNames, withModelTable } from './open-data.js';
import { openModel } from './open-model.js';
import { truthReader } from './scores.js';
import { formatScore, print } from './terminal.js';
import { invalidOption } from './wording.js';

interface CalibrateFlags extends ModelFlags, ReadingFlags, Roles, Pick<CalibrateOptions, 'method'> {
  readonly out: string;
  readonly threshold?: TuneThresholdOptions['metric'];
  readonly costs?: string[];
  readonly coverage?: number;
}

export async function calibrateFile(
  modelPath: string,
  path: string,
  flags: CalibrateFlags,
): Promise<void> {
  const { target, out, method, threshold: metric, costs, coverage } = flags;
  if (metric && costs) throw invalidOption('Give --threshold or --costs, not both.');
  if (costs && !(costs.length === 2 && costs.every((cost) => Number.parseFloat(cost) >= 0)))
    throw invalidOption(
      '--costs needs two numbers: that of a false positive, and that of a false negative.',
    );
  await checkFiles([modelPath, path], { '--out': out });
  const { model: given } = await openModel(modelPath, flags);
  await withModelTable(given, path, flags, async ({ table, features, notes }) => {
    const data = { table, features, ...withFileNames({ target }, table) };
    checkRoles(table, data, notes);
    const examples = await collect(readExamples(data, () => true));
    const [x, y] = [examples.xs, truthReader(given, data)(examples)];
    // Each function refuses a model of a task that it does not take.
    let model = given as AnyClassifier;
    let threshold: number | undefined;
    if (method || !(metric || costs || coverage !== undefined))
      model = await calibrate(model, x, y, { method });
    if (metric || costs) {
      const [falsePositive, falseNegative] = costs?.map(Number) ?? [];
      const tuned = await tuneThreshold(model, x, y, {
        metric,
        costs: costs && { falsePositive, falseNegative },
      });
      [model, threshold] = [tuned, tuned.threshold];
    }
    if (coverage !== undefined) model = await conformalize(model, x, y, { coverage });
    await saveModelFile(model, out);
    const { name } = model.algorithm;
    print(flags, { out, estimator: name, rows: y.length, threshold, coverage }, [
      `Saved ${out}, a ${name}${threshold === undefined ? '' : ` with the threshold ${formatScore(threshold)}`}`,
    ]);
  });
}
