// The `predict` command: writes a saved model's prediction for each row of a table.

import { toRows } from '../data/matrix.js';
import type { Cell, Matrix } from '../data/types.js';
import { ConformalClassifier, ConformalRegressor } from '../ensemble/decisions/index.js';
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

function cellsOf(model: AnyModel, prediction: Matrix, probabilities?: boolean): Cell[][] {
  if (model.task !== 'classification') return toRows(prediction);
  const labels = model.decide(prediction);
  if (!probabilities) return labels.map((label) => [label]);
  return toRows(prediction).map((shares, row) => [labels[row], ...shares]);
}

function conformalColumns(
  model: AnyModel,
): { header: string[]; cells(prediction: Matrix): Cell[][] } | undefined {
  if (model instanceof ConformalRegressor)
    return { header: ['low', 'high'], cells: (values) => model.intervalsOf(values) };
  if (!(model instanceof ConformalClassifier)) return undefined;
  return {
    header: ['set'],
    cells: (values) => model.setsOf(values).map((labels) => [labels.join('|')]),
  };
}

export async function predict(modelPath: string, path: string, flags: PredictFlags): Promise<void> {
  await checkFiles([modelPath, path], { '--out': flags.out });
  await startBackend(flags.backend);
  const { model } = await openModel(modelPath, flags);
  const conformal = conformalColumns(model);
  let ran: Ran | undefined;
  const rows = await writeRowResults(model, path, flags, {
    header: [...headerOf(model, flags.probabilities), ...(conformal?.header ?? [])],
    async lines(x) {
      const prediction = await model.predictMatrix(x, {
        unknownCategories: flags.unknownCategories,
      });
      ran ??= prediction;
      const cells = cellsOf(model, prediction, flags.probabilities);
      const more = conformal?.cells(prediction);
      return more ? cells.map((line, row) => [...line, ...more[row]]) : cells;
    },
  });
  say(`Predicted ${formatCount(rows, 'row')}${ran ? ` on ${describeEngine(ran)}` : ''}.`);
}
