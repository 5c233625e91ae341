import { checkpoint } from '../core/pause.js';
import type { BinnedTable } from '../data/bins.js';
import type { Dataset } from '../data/dataset.js';
import { subsetTable } from '../data/subset.js';
import type { AnyTarget } from '../data/targets.js';
import { activeBackend } from '../engine/backend.js';
import type { Engine, EngineName } from '../engine/engine.js';
import { binTable, type Job, selectEngine, selectThreads } from '../engine/select.js';
import { type CartSettings, cartPolicy, growForestWith } from '../tree/cart.js';
import type { Trainer, TrainingTask } from '../tree/contract.js';
import type { ForestTask } from '../tree/forest-task.js';
import type { Tree } from '../tree/tree.js';
import type { Trained } from './algorithm.js';
import type { COMMON_DEFAULTS, CommonOptions, Progress } from './options.js';

/** Of a model whose class is not known: any option may be read, or given to `clone`. */
export type AnyOptions = SessionOptions & Readonly<Record<string, unknown>>;

/** What really ran. For an ensemble of other estimators, what its first member ran on. */
export interface TrainingInfo {
  /** `'custom'` if all the work was done by estimators of your own, and `'none'` if nothing was trained. */
  readonly engine: EngineName | 'custom' | 'none';
  readonly backend: string;
  /** CPU threads, which bin the data for every engine and train on `simd`. */
  readonly threads: number;
  readonly seconds: number;
  readonly history: readonly Progress[];
}

export type SessionOptions = CommonOptions &
  Required<Pick<CommonOptions, keyof typeof COMMON_DEFAULTS>>;

interface Observers {
  readonly signal?: AbortSignal;
  onProgress?(progress: Progress, soFar?: () => Trained): unknown;
}

interface Scale {
  readonly columns: number;
  readonly leaves: number;
  /** Whether the estimator needs its bins for nothing else. */
  readonly isOnlyTrainer?: boolean;
}

/** Trees that may have more leaves than this are mostly nodes of a few rows. */
const MOST_LEAVES_FOR_A_DEVICE = 1024;

/** One call of `fit`: gives an algorithm its engine, and keeps the clock and the record. */
export class FitSession {
  readonly signal?: AbortSignal;
  readonly options: SessionOptions;
  /** The members fitted so far, which nobody else could dispose if the fit failed. */
  readonly members = new Set<{ dispose(): void }>();
  private readonly onProgress: Observers['onProgress'];
  private readonly parent?: FitSession;
  /** By dataset and `maxBins`, shared with the members' sessions. */
  private readonly tables: WeakMap<Dataset<unknown>, Map<number, BinnedTable>>;
  private readonly history: Progress[] = [];
  private readonly start = performance.now();
  private ran?: Pick<TrainingInfo, 'engine' | 'threads'>;

  constructor(options: SessionOptions, { signal, onProgress }: Observers, parent?: FitSession) {
    this.options = options;
    this.signal = signal;
    this.onProgress = onProgress;
    this.parent = parent;
    this.tables = parent?.tables ?? new WeakMap();
  }

  get info(): TrainingInfo {
    const { engine = this.history.length > 0 ? 'custom' : 'none', threads = 1 } = this.ran ?? {};
    return {
      engine,
      backend: activeBackend(),
      threads,
      seconds: this.seconds,
      history: this.history,
    };
  }

  /** A member inherits what it leaves at its default. */
  forMember(own: SessionOptions): FitSession {
    const { engine, threads, maxBins, seed } = this.options;
    const options = {
      // Bins are shared, so the outermost seed samples their rows.
      seed,
      engine: own.engine === 'auto' ? engine : own.engine,
      threads: own.threads ?? threads,
      maxBins: Math.min(own.maxBins, maxBins),
    };
    return new FitSession(options, { signal: this.signal }, this);
  }

  noteEngine(engine: EngineName, threads: number): void {
    this.ran ??= { engine, threads };
    this.parent?.noteEngine(engine, threads);
  }

  /** Bins the data, loads the task that `describe` makes into an engine, and lends that to `use`. */
  async withTrainer<Result>(
    data: Dataset<unknown>,
    scale: Scale,
    describe: (table: BinnedTable, engine: Engine) => TrainingTask,
    use: (trainer: Trainer, task: TrainingTask) => Promise<Result>,
  ): Promise<Result> {
    const { table, engine, threads } = await this.prepare(data, scale);
    const task = describe(table, engine);
    const trainer = await engine.createTrainer(task, threads);
    try {
      return await use(trainer, task);
    } finally {
      trainer.dispose();
    }
  }

  async *growForest(
    data: Dataset<AnyTarget>,
    forest: Pick<ForestTask, 'trees' | 'first' | 'draw'> & { settings: CartSettings },
  ): AsyncGenerator<Tree> {
    const { maxLeaves, maxDepth } = forest.settings;
    const { table, engine, threads } = await this.prepare(data, {
      columns: 1,
      leaves: Math.min(maxLeaves, 2 ** maxDepth),
    });
    const policy = cartPolicy(table, forest.settings);
    const task = { ...forest, policy, table, target: data.target, signal: this.signal };
    yield* engine.growForest && maxLeaves >= table.rows
      ? engine.growForest(task, threads)
      : growForestWith((each) => engine.createTrainer(each, threads), task);
  }

  /** Records a finished round. `soFar` gives the model as it stands. */
  async report(
    iteration: number,
    total: number,
    {
      train,
      validation,
      soFar,
    }: Pick<Progress, 'train' | 'validation'> & { soFar?: () => Trained } = {},
  ): Promise<void> {
    const progress = {
      iteration,
      total,
      ...(train !== undefined && { train }),
      ...(validation !== undefined && { validation }),
      seconds: this.seconds,
    };
    this.history.push(progress);
    await this.onProgress?.(progress, soFar);
    await checkpoint(this.signal);
  }

  private async prepare(
    data: Dataset<unknown>,
    { columns, leaves, isOnlyTrainer }: Scale,
  ): Promise<{ table: BinnedTable; engine: Engine; threads: number }> {
    const size = data.rows * data.encoder.features.length * columns;
    const job: Job = { kind: 'fit', size, deep: leaves > MOST_LEAVES_FOR_A_DEVICE };
    const threads = selectThreads(this.options.threads, job);
    // Chosen before binning too, so that an engine that cannot run says so at once.
    selectEngine(this.options.engine, job);
    const table = await this.binsOf(data, threads, isOnlyTrainer && !this.parent);
    const engine = selectEngine(this.options.engine, job);
    this.noteEngine(engine.name, threads);
    return { table, engine, threads };
  }

  private async binsOf(
    data: Dataset<unknown>,
    threads: number,
    singleUse?: boolean,
  ): Promise<BinnedTable> {
    if (data.table) return data.table;
    if (data.origin) return subsetTable(await this.binsOf(data.origin.data, threads), data.origin);
    const { options, signal } = this;
    const known = this.tables.get(data) ?? new Map<number, BinnedTable>();
    const table =
      known.get(options.maxBins) ??
      (await binTable(data, { ...options, threads, signal, singleUse }));
    this.tables.set(data, known.set(options.maxBins, table));
    return table;
  }

  private get seconds(): number {
    return (performance.now() - this.start) / 1000;
  }
}
