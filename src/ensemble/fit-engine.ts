import type { BinnedTable } from '../data/binned-table.js';
import type { Dataset } from '../data/dataset.js';
import type { AnyTarget } from '../data/targets.js';
import { pinBackend } from '../engine/backend.js';
import type { Engine } from '../engine/engine.js';
import { binTable, type Job, selectEngine, selectThreads } from '../engine/select.js';
import { assembleTree } from '../tree/assemble.js';
import { type CartSettings, cartPolicy, forestGrowerOn } from '../tree/cart.js';
import type { RoundDraw, Trainer, TrainingTask } from '../tree/contract.js';
import type { Tree } from '../tree/tree.js';
import type { SessionOptions } from './options.js';
import type { ProgressLog } from './progress-log.js';

/** Trees that may have more leaves than this are mostly nodes of a few rows, which suit no GPU. */
const MOST_LEAVES_FOR_A_DEVICE = 1024;

export interface EngineSettings extends SessionOptions {
  readonly signal?: AbortSignal;
  /** The most leaves that a tree can have. */
  readonly leaves: number;
  /** Whether one trainer is the only user of the bins, and may release them. */
  readonly singleUse?: boolean;
}

interface Choice {
  readonly engine: Engine;
  readonly threads: number;
  /** Throws if the engine's backend is no longer the active one. */
  readonly checkBackend?: () => void;
}

/** The engine of one fit. It is chosen once, and is given the binned data. */
export class FitEngine {
  private readonly settings: EngineSettings;
  private readonly progress: ProgressLog;
  private choice?: Choice;

  constructor(settings: EngineSettings, progress: ProgressLog) {
    this.settings = settings;
    this.progress = progress;
  }

  /** The first call decides. `size` is the number of cells times the trees in a round. */
  choose(size: number): Choice {
    if (this.choice) return this.choice;
    const job: Job = { kind: 'fit', size, deep: this.settings.leaves > MOST_LEAVES_FOR_A_DEVICE };
    const engine = selectEngine(this.settings.engine, job);
    const threads = selectThreads(this.settings.threads, job);
    this.choice = {
      engine,
      threads,
      checkBackend: engine.runsOnBackend ? pinBackend() : undefined,
    };
    return this.choice;
  }

  /** Bins the data, makes a trainer for the task that `describe` returns, and lends it to `use`. */
  async withTrainer(
    data: Dataset<unknown>,
    treesPerRound: number,
    describe: (table: BinnedTable, engine: Engine) => TrainingTask,
    use: (trainer: Trainer, task: TrainingTask) => Promise<void>,
  ): Promise<void> {
    const { table, engine, threads } = await this.prepare(data, treesPerRound);
    const task = describe(table, engine);
    const trainer = await engine.createTrainer(task, threads);
    try {
      await use(trainer, task);
    } finally {
      trainer.dispose();
    }
  }

  /** Yields a CART tree for each draw. */
  async *growForest(
    data: Dataset<AnyTarget>,
    settings: CartSettings,
    draws: Iterable<RoundDraw>,
  ): AsyncIterable<Tree> {
    const { table, engine, threads } = await this.prepare(data, 1);
    const task = { table, target: data.target, policy: cartPolicy(table, settings) };
    const grow =
      (settings.maxLeaves >= table.rows && engine.growWholeTrees) ||
      forestGrowerOn(engine.createTrainer);
    for await (const nodes of grow(task, draws, { threads, signal: this.settings.signal }))
      yield assembleTree(nodes, 0, task);
  }

  private async prepare(
    data: Dataset<unknown>,
    trees: number,
  ): Promise<Choice & { table: BinnedTable }> {
    const choice = this.choose(data.rows * data.encoder.features.length * trees);
    const { engine, threads } = choice;
    const options = { ...this.settings, threads };
    const table = await data.binned(options, (whole) => binTable(whole, options));
    choice.checkBackend?.();
    this.progress.noteEngine(engine.name, threads);
    return { ...choice, table };
  }
}
