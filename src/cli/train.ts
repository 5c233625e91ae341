import { existsSync } from 'node:fs';
import type { Cluster } from '../core/cluster.js';
import { quoteName, show } from '../core/errors.js';
import { together } from '../core/gather.js';
import type { AnyModel } from '../ensemble/rebuild.js';
import { describePaths } from '../node/table/find-files.js';
import { formatCount } from '../plot/format.js';
import { listNames } from '../table/names.js';
import { checkTarget, inferTask } from '../table/target.js';
import type { Table } from '../table/types.js';
import { describeEngine, startBackend } from './backend.js';
import { type Checkpoint, checkpointPath, loadCheckpoint } from './checkpoint.js';
import { coverageLines, coverageOf } from './coverage.js';
import { checkEstimatorFlags, createModel, estimatorFlags } from './estimator-flags.js';
import { type Examples, readExamples } from './examples.js';
import { checkFiles } from './files.js';
import { fitAndSave } from './fit.js';
import type { CommonFlags, ModelName } from './flags.js';
import { planHeldOut } from './held-out.js';
import { leaderboardLines, leaderboardOf } from './leaderboard.js';
import {
  checkHeader,
  checkRoles,
  type Notes,
  roleColumns,
  withFileNames,
  withTable,
} from './open-data.js';
import { chooseFeatures, type ProblemFlags, statedTask } from './problem.js';
import { BASELINES, predictAll, scoreLines, scoresOf } from './scores.js';
import { defaultFraction, type RowFilter, type SplitPlan } from './split.js';
import { print } from './terminal.js';
import { invalidOption } from './wording.js';

interface TrainFlags extends ProblemFlags, CommonFlags {
  readonly out: string;
  readonly model: ModelName;
  readonly report?: string;
  readonly testSize?: number;
  readonly resume?: boolean;
  readonly compact?: boolean;
  readonly mpi?: boolean;
}

const FEW_ROWS = 50;

/** Makes every check that is possible before the data file is read. */
async function checkFlags(paths: string[], flags: TrainFlags, cluster?: Cluster): Promise<void> {
  const { out, report, task, group, drop = [] } = flags;
  if (/\.onnx$/i.test(out))
    throw invalidOption(
      `--out is written in our own format. Save that, then run convert --out ${out} on it.`,
    );
  const checkpoint = checkpointPath(out);
  const outputs = { '--out': out, '--report': report, 'the checkpoint': checkpoint };
  await checkFiles(paths, cluster?.rank ? {} : outputs);
  if (cluster && report !== undefined)
    throw invalidOption('--report cannot run across ranks. Afterwards, run evaluate --report.');
  if (cluster && !['boosting', 'forest', 'extra-trees'].includes(flags.model))
    throw invalidOption(
      `--model ${flags.model} cannot run across ranks. Only boosting, forest and extra-trees can.`,
    );
  if (task === 'ranking' && group === undefined)
    throw invalidOption("--task ranking needs --group, the column of each row's query.");
  const dropped = roleColumns(flags).find((name) => drop.includes(name));
  if (dropped !== undefined) throw invalidOption(`--drop names ${show(dropped)}, which is needed.`);
  if (flags.resume && flags.model !== 'boosting')
    throw invalidOption(`--model ${flags.model} cannot resume; only boosting can.`);
  if (report !== undefined && flags.testSize === 0)
    throw invalidOption('--report needs held-out rows, and --test-size is 0.');
  checkEstimatorFlags(flags.model, statedTask(flags)?.task, estimatorFlags(flags));
}

function describeModel(model: AnyModel): string {
  return (
    model.algorithm.name + (model.nTrees > 1 ? ` of ${formatCount(model.nTrees, 'tree')}` : '')
  );
}

async function trainOn(
  table: Table,
  notes: Notes,
  path: string,
  flags: TrainFlags,
  { header, resumed, cluster }: { header: string[]; resumed?: Checkpoint; cluster?: Cluster },
): Promise<void> {
  const { out, report, target, weight, group } = flags;
  const column = checkRoles(table, flags, notes);
  const { task, reason } = statedTask(flags) ?? inferTask(column, table.rows);
  checkTarget(column, task, table.rows);
  const model = createModel(flags.model, task, estimatorFlags(flags));
  const data = {
    table,
    target,
    weight,
    group,
    time: flags.time,
    cluster,
    features: chooseFeatures(table, flags, notes),
  };
  if (!resumed && existsSync(checkpointPath(out)))
    notes.add(`Starting afresh. To continue ${checkpointPath(out)}, pass --resume.`);

  const plan: SplitPlan = {
    fraction: flags.testSize ?? defaultFraction(table.rows - column.missing),
    seed: model.options.seed,
    stratify: task === 'classification',
  };
  const startHeldOut = await planHeldOut(data, plan);
  const read = (heldOut: boolean, wanted: RowFilter = () => true): AsyncIterable<Examples> => {
    const isHeldOut = startHeldOut();
    return readExamples(
      data,
      (label, query) => isHeldOut(label, query) === heldOut && wanted(label, query),
    );
  };
  const { rows, history } = await fitAndSave({
    model,
    data,
    read: () => read(false),
    out,
    compact: flags.compact,
    resumed,
  });
  const { derived } = model.trainingInfo;
  if (derived) notes.add(`Derived ${listNames(derived, quoteName)}.`);
  const predicted = plan.fraction > 0 ? await predictAll(model, data, read(true)) : undefined;
  if (plan.fraction > 0 && !predicted)
    notes.add('There are too few rows to hold any out for a score.');
  if (predicted && predicted.truth.length < FEW_ROWS)
    notes.add(`A score on only ${formatCount(predicted.truth.length, 'held-out row')} is rough.`);
  const metrics =
    predicted &&
    scoresOf(
      model,
      predicted,
      [model.options.metric].filter((name) => typeof name === 'string'),
    );

  const { engine, backend, threads, seconds } = model.trainingInfo;
  const coverage = predicted && coverageOf(model, predicted);
  const leaderboard = leaderboardOf(model);
  const heldOut = predicted?.truth.length ?? 0;
  const facts = [
    [
      'Data',
      `${path}: ${formatCount(table.rows, 'row')}, ${formatCount(data.features.size, 'feature')}`,
    ],
    ['Task', `${task}, since ${reason}`],
    [
      'Model',
      `${describeModel(model)}, fitted to ${formatCount(rows, 'row')} in ${seconds.toFixed(1)} s`,
    ],
    [
      'Ran on',
      `${describeEngine({ engine, backend })}, ${formatCount(threads, 'thread')}${cluster ? ` on each of ${formatCount(cluster.size, 'rank')}` : ''}`,
    ],
    [
      'Scored on',
      predicted
        ? `${formatCount(heldOut, flags.time === undefined || group !== undefined ? 'held-out row' : 'latest row')}; ${BASELINES[task]}`
        : 'nothing',
    ],
  ] as const;
  if (report !== undefined) {
    const { writeReport } = await import('./report/index.js');
    const scored = predicted &&
      metrics && { predicted, metrics, coverage, read: (wanted: RowFilter) => read(true, wanted) };
    await writeReport(report, {
      command: 'train',
      flags,
      model,
      data,
      header,
      facts,
      notes: notes.all,
      history,
      scored,
    });
  }
  const result = {
    ...{ out, report, task, reason, target, estimator: model.algorithm.name, trees: model.nTrees },
    rows: { read: table.rows, train: rows, heldOut },
    ...{ metrics, coverage, leaderboard, engine, backend, threads, ranks: cluster?.size, seconds },
    ...{ features: [...data.features.keys()], schema: table.schema, notes: notes.all },
  };
  print(flags, result, [
    ...facts.map(([name, text]) => name.padEnd(11) + text),
    ...(leaderboard ? ['', ...leaderboardLines(leaderboard)] : []),
    ...(metrics ? ['', ...scoreLines(metrics)] : []),
    ...coverageLines(coverage),
    '',
    `Saved ${out}${report === undefined ? '' : ` and ${report}`}`,
  ]);
}

async function trainOnFiles(paths: string[], flags: TrainFlags, cluster?: Cluster): Promise<void> {
  await together(cluster, () => checkFlags(paths, flags, cluster));
  const resumed = flags.resume ? await loadCheckpoint(checkpointPath(flags.out)) : undefined;
  const header = await checkHeader(paths, flags);
  await startBackend(flags.backend);
  const columns = flags.columns && [
    ...flags.columns,
    ...roleColumns(flags),
    ...[flags.time ?? []].flat(),
  ];
  await withTable(paths, flags, { columns, cluster }, (table, notes) =>
    trainOn(table, notes, describePaths(paths), withFileNames(flags, table), {
      header,
      resumed,
      cluster,
    }),
  );
}

export async function train(paths: string[], flags: TrainFlags): Promise<void> {
  if (!flags.mpi) return trainOnFiles(paths, flags);
  const { onEveryRank } = await import('./mpi.js');
  return onEveryRank(flags, (cluster) => trainOnFiles(paths, flags, cluster));
}
