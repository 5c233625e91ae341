// The `predict` command: writes a saved model's prediction for each row of a table.
import { likeliestLabels, toRows } from '../data/matrix.js';
import type { AnyModel } from '../ensemble/rebuild.js';
import { formatCount } from '../plot/format.js';
import { describeEngine, type Ran, startBackend } from './backend.js';
import { checkFiles } from './files.js';
import { openModel } from './open-model.js';
import { type RowFlags, writeRowResults } from './row-results.js';
import { quantilesOf } from './scores.js';
import { say } from './terminal.js';
import { invalidOption } from './wording.js';

interface PredictFlags extends RowFlags {
  readonly probabilities?: boolean;
  readonly unknownCategories?: 'missing' | 'error';
}

function headerOf(model: AnyModel, probabilities?: boolean): string[] {
  if (model.task === 'classification') {
    const classes = probabilities ? model.classes : [];
    return ['prediction', ...classes.map((label) => `probability_${label}`)];
  }
  if (probabilities)
    throw invalidOption(`--probabilities needs a classifier, and this is a ${model.task} model.`);
  const { width } = model.fitted.outputs;
  if (width === 1) return ['prediction'];
  return Array.from({ length: width }, (_, k) => `prediction_${quantilesOf(model)?.[k] ?? k}`);
}

export async function predict(modelPath: string, path: string, flags: PredictFlags): Promise<void> {
  await checkFiles([modelPath, path], { '--out': flags.out });
  await startBackend(flags.backend);
  const { model } = await openModel(modelPath, flags);
  let ran: Ran | undefined;
  const rows = await writeRowResults(model, path, flags, {
    header: headerOf(model, flags.probabilities),
    async lines(x) {
      const prediction = await model.predictMatrix(x, {
        unknownCategories: flags.unknownCategories,
      });
      ran ??= prediction;
      if (model.task !== 'classification') return toRows(prediction);
      const labels = likeliestLabels(prediction, model.classes);
      if (!flags.probabilities) return labels.map((label) => [label]);
      return toRows(prediction).map((probabilities, row) => [labels[row], ...probabilities]);
    },
  });
  say(`Predicted ${formatCount(rows, 'row')}${ran ? ` on ${describeEngine(ran)}` : ''}.`);
}
