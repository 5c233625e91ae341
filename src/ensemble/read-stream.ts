// `fitDataset` reads its source twice. The first pass finds the features and their bin edges, and
// the second pass bins the rows. On a cluster each rank first counts its rows, and keeps only their bins.
import type { Cluster, Share } from '../core/cluster.js';
import { type EnsembleError, invalidData } from '../core/errors.js';
import { joinArrays, shareOf } from '../core/gather.js';
import type { HostTable } from '../data/binned-table.js';
import { allocateTable } from '../data/binned-table.js';
import { binCount, type FeatureBins } from '../data/bins.js';
import { Dataset } from '../data/dataset.js';
import type { Encoder } from '../data/encoder.js';
import { type Precheck, type RowValues, readTargetRows } from '../data/read-dataset.js';
import type { Origin } from '../data/reading.js';
import type { RowSelection } from '../data/rows.js';
import type { SchemaOptions } from '../data/schema.js';
import { readBatches } from '../data/stream/batches.js';
import { StreamSummary } from '../data/stream/summary.js';
import { gatherTargets, TargetBuffer } from '../data/stream/target-buffer.js';
import type { AnyTarget } from '../data/targets.js';
import type { Matrix, Task } from '../data/types.js';
import type { Values } from '../data/values.js';
import { loadBinning, selectThreads } from '../engine/select.js';
import { keepSplits } from '../tree/keep-splits.js';
import type { EngineSettings } from './fit-engine.js';
import type { Fitted } from './fitted.js';
import { type ClassifierOptions, checkGroup } from './options.js';

/** Small batches are gathered into pieces of this many cells, and binned together. */
const CELLS_PER_PIECE = 2 ** 19;

/** How to read the training rows. */
interface Reading<Target> {
  readonly task: Task;
  readonly schema: SchemaOptions & ClassifierOptions;
  readonly readTarget: (y: Values, rows: RowSelection) => Target;
  /** The model to continue, whose schema is kept. */
  readonly init?: Fitted;
  /** Whether that model will be run on the rows, whose bins must then keep its splits. */
  readonly replays: boolean;
  readonly precheck: Precheck<Target>;
}

interface BinningPlan {
  readonly encoder: Encoder;
  readonly features: readonly FeatureBins[];
  readonly inputRows: number;
  /** The rows that placed the edges. */
  readonly sample: Matrix;
  readonly threads: number;
  readonly origin?: Origin;
}

/** Finds where this rank's rows of nonzero weight lie among all ranks', and the width of the very first of them. */
async function locateShare(
  source: unknown,
  cluster: Cluster,
  { classWeight }: ClassifierOptions,
  signal?: AbortSignal,
): Promise<[share: Share, width: number]> {
  let [count, width] = [0, 0];
  let targets: TargetBuffer | undefined;
  for await (const batch of readBatches(source, signal)) {
    targets ??= new TargetBuffer(batch, classWeight);
    const rows = targets.append(batch);
    if (count === 0 && rows.count > 0) width = batch.x.names(rows).length;
    count += rows.count;
  }
  return [shareOf(cluster, count), cluster.gather(width).find(Boolean) ?? 1];
}

/** Without this check, each rank would quietly train on a part of the table, or all on copies of it. */
function checkSharing(origin?: Origin, cluster?: Cluster): void {
  if (!origin?.path || Boolean(origin.isShare) === Boolean(cluster)) return;
  throw invalidData('Give option cluster to both streamTable and fitDataset, or to neither.');
}

/** The first pass. */
async function planBins<Target extends AnyTarget>(
  source: unknown,
  reading: Reading<Target>,
  options: EngineSettings,
  known = reading.init?.encoder,
): Promise<BinningPlan> {
  const { task, schema, readTarget, init, precheck, replays } = reading;
  const { signal, cluster } = options;
  const summary = new StreamSummary(schema, options.seed, known);
  const located = cluster && (await locateShare(source, cluster, schema, signal));
  if (located) summary.startAt(...located);
  let targets: TargetBuffer | undefined;
  for await (const batch of readBatches(source, signal)) {
    if (!targets) checkGroup(task, batch.group);
    checkSharing(batch.x.origin, cluster);
    targets ??= new TargetBuffer(batch, schema.classWeight);
    const rows = targets.append(batch);
    // Reading the first batch's target reports a target of the wrong kind early.
    if (batch.x.firstRow === 0) readTarget(targets.y, rows);
    await summary.add(batch.x, rows);
  }
  const all = cluster ? gatherTargets(cluster, targets) : targets;
  if (!all) throw invalidData('The source has no rows.');
  const { rows, target, weights } = readTargetRows(all, schema.classWeight, readTarget);
  const inputRows = targets?.y.rows ?? 0;
  const share = located?.[0];
  if (share) summary.gather(share);
  const sample = summary.finish(weights);
  const { encoder } = sample;
  // The derived features are known only now, so their sample takes one more read.
  if (!known && encoder.given.length < encoder.features.length)
    return planBins(source, reading, options, encoder);

  await precheck(
    share && options.singleUse ? share.end - share.start : rows,
    encoder.features.length,
    target,
  );
  const { findSampleBins } = await loadBinning();
  const threads = selectThreads(options.threads, {
    kind: 'fit',
    size: rows * encoder.features.length,
  });
  const { maxBins } = schema;
  const bins = await findSampleBins(sample, { maxBins, seed: options.seed, threads, signal });
  const features =
    init && replays ? keepSplits(bins, init.predictor.trees, encoder.features, maxBins) : bins;
  return { encoder, features, inputRows, threads, sample: sample.x, origin: summary.origin };
}

function rowCountChanged(first: number, second: string | number): EnsembleError {
  return invalidData(
    `The source gave ${first} rows on its first read and ${second} on its second. Each read must ` +
      'start afresh and give the same rows, in any order.',
  );
}

function checkSameFile(first?: Origin, second?: Origin): void {
  if (!first?.path || first.path !== second?.path || first.version === second.version) return;
  throw invalidData(`In ${first.path}: The file changed while it was being read.`);
}

/** Gives every rank the bins of all rows. */
function wholeTable(cluster: Cluster, own: HostTable, codes: Map<number, Int32Array>): HostTable {
  for (const [column, values] of codes)
    codes.set(column, joinArrays(cluster, values.subarray(0, own.rows)));
  const bins = joinArrays(cluster, own.bins);
  return { ...own, bins, rows: bins.length / own.stride };
}

/** Runs both passes, and returns a dataset that holds bins but no raw values. */
export async function readStream<Target extends AnyTarget>(
  source: unknown,
  reading: Reading<Target>,
  options: EngineSettings,
): Promise<[data: Dataset<Target>, sample: Matrix]> {
  const { encoder, features, inputRows, threads, sample, origin } = await planBins(
    source,
    reading,
    options,
  );
  const { signal, cluster } = options;
  const { classWeight } = reading.schema;
  const { binMatrix } = await loadBinning();
  const table = allocateTable(inputRows, features, options.singleUse);
  const width = features.length;
  const piece = new Float64Array(Math.ceil(CELLS_PER_PIECE / width) * width);
  // A category's bin does not tell it from the others in the last bin, so such a column keeps its codes.
  const codes = new Map<number, Int32Array>();
  for (const [column, { categories = [] }] of encoder.features.entries())
    if (categories.length >= binCount(features[column]))
      codes.set(column, new Int32Array(inputRows));
  let [cells, bytes] = [0, 0];
  const flush = async (): Promise<void> => {
    const x = { data: piece.subarray(0, cells), shape: [cells / width, width] } as const;
    const { bins } = await binMatrix(x, features, { threads, signal });
    for (const [column, own] of codes) {
      for (let at = column, row = bytes / table.stride; at < cells; at += width)
        own[row++] = piece[at] >= 0 ? piece[at] : -1;
    }
    table.bins.set(bins, bytes);
    [cells, bytes] = [0, bytes + bins.length];
  };

  // Targets and weights come from this read too, since its order may differ from the first's.
  let targets: TargetBuffer | undefined;
  for await (const batch of readBatches(source, signal)) {
    checkSameFile(origin, batch.x.origin);
    if (batch.x.firstRow + batch.x.rows > inputRows) throw rowCountChanged(inputRows, 'more');
    targets ??= new TargetBuffer(batch, classWeight);
    const rows = targets.append(batch);
    const { data } = await encoder.encode(batch.x, { absentFeatures: 'missing', signal }, rows);
    for (let at = 0; at < data.length; ) {
      const part = data.subarray(at, at + piece.length - cells);
      piece.set(part, cells);
      [at, cells] = [at + part.length, cells + part.length];
      if (cells === piece.length) await flush();
    }
  }
  if ((targets?.y.rows ?? 0) !== inputRows) throw rowCountChanged(inputRows, targets?.y.rows ?? 0);
  if (cells > 0) await flush();
  const all = (cluster ? gatherTargets(cluster, targets) : targets) as RowValues;
  const rest = readTargetRows(all, classWeight, reading.readTarget);
  const own = { ...table, rows: bytes / table.stride, bins: table.bins.subarray(0, bytes) };
  // A booster's ranks share out the rows. A forest's share out the trees, and so each needs every row.
  const filled = !cluster
    ? own
    : options.singleUse
      ? { ...own, share: shareOf(cluster, own.rows) }
      : wholeTable(cluster, own, codes);
  return [Dataset.of(rest, encoder, { table: filled, codes }), sample];
}
