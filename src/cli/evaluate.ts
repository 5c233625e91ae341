import { invalidData } from '../core/errors.js';
import { checkMetric } from '../metrics/names.js';
import { formatCount } from '../plot/format.js';
import { describeEngine, startBackend } from './backend.js';
import { coverageLines, coverageOf } from './coverage.js';
import { type Examples, readExamples } from './examples.js';
import { checkFiles } from './files.js';
import type { ModelFlags, ReadingFlags, Roles } from './flags.js';
import { checkQueries } from './models.js';
import { checkRoles, withFileNames, withModelTable } from './open-data.js';
import { openModel } from './open-model.js';
import { BASELINES, predictAll, scoreLines, scoresOf } from './scores.js';
import type { RowFilter } from './split.js';
import { print } from './terminal.js';
import { invalidOption } from './wording.js';

interface EvaluateFlags extends ModelFlags, ReadingFlags, Roles {
  readonly report?: string;
  readonly metric?: string[];
}

export async function evaluate(
  modelPath: string,
  path: string,
  flags: EvaluateFlags,
): Promise<void> {
  const { target, weight, group, report } = flags;
  await checkFiles([modelPath, path], { '--report': report });
  await startBackend(flags.backend);
  const { model } = await openModel(modelPath, flags);
  checkQueries(model, group);
  for (const metric of flags.metric ?? []) checkMetric(model.task, metric);
  if (model.task === 'ranking' && weight !== undefined)
    throw invalidOption('--weight does not apply to NDCG, in which each query counts the same.');
  await withModelTable(model, path, flags, async ({ table, features, notes, header }) => {
    const data = { table, features, ...withFileNames({ target, weight, group }, table) };
    checkRoles(table, data, notes);
    const read = (wanted: RowFilter): AsyncIterable<Examples> => readExamples(data, wanted);
    const predicted = await predictAll(
      model,
      data,
      read(() => true),
    );
    if (!predicted) throw invalidData('Every row has weight 0.');
    const metrics = scoresOf(model, predicted, flags.metric);
    const coverage = coverageOf(model, predicted);
    const { engine, backend, truth } = predicted;
    const facts = [
      ['Model', `${modelPath}: ${model.algorithm.name}`],
      ['Ran on', describeEngine(predicted)],
      ['Scored on', `${formatCount(truth.length, 'row')} of ${path}; ${BASELINES[model.task]}`],
    ] as const;
    if (report !== undefined) {
      const { writeReport } = await import('./report/index.js');
      const scored = { predicted, metrics, coverage, read };
      await writeReport(report, {
        command: 'evaluate',
        flags,
        model,
        data,
        header,
        facts,
        notes: notes.all,
        history: [],
        scored,
      });
    }
    const rows = truth.length;
    print(
      flags,
      {
        task: model.task,
        target,
        rows,
        metrics,
        coverage,
        engine,
        backend,
        report,
        notes: notes.all,
      },
      [
        ...facts.map(([name, text]) => name.padEnd(11) + text),
        '',
        ...scoreLines(metrics),
        ...coverageLines(coverage),
        ...(report === undefined ? [] : ['', `Saved ${report}`]),
      ],
    );
  });
}
