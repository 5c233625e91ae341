import type { Cluster } from '../core/cluster.js';
import type { BinnedTable } from '../data/binned-table.js';
import type { Dataset } from '../data/dataset.js';
import type { AnyTarget } from '../data/targets.js';
import { pinBackend } from '../engine/backend.js';
import type { Driver } from '../engine/cost-model.js';
import type { Engine } from '../engine/engine.js';
import { type Job, loadBinning, selectEngine, selectThreads } from '../engine/select.js';
import { assembleTree } from '../tree/assemble.js';
import { type CartSettings, cartPolicy } from '../tree/cart.js';
import type { RoundDraw, Trainer, TrainingTask } from '../tree/contract.js';
import { wantsSparseLeaves, withSparseLeaves } from '../tree/sparse-leaves.js';
import type { Tree } from '../tree/tree.js';
import type { SessionOptions } from './options.js';
import type { ProgressLog } from './progress-log.js';
import { growAcrossRanks } from './trees/across-ranks.js';

/** Trees that may have more leaves than this are mostly nodes of a few rows, which suit no GPU. */
const MAX_GPU_LEAVES = 1024;

export interface EngineSettings extends SessionOptions {
  readonly signal?: AbortSignal;
  readonly cluster?: Cluster;
  /** The time, by `performance.now`, after which a booster ends with the rounds that it has. */
  readonly deadline?: number;
  /** Whether a linear model may stop once its predictions have settled. */
  readonly isRough?: boolean;
  /** The most leaves that a tree can have. */
  readonly leaves: number;
  /** The number of rounds of boosting, or of trees in a forest. The default is 1. */
  readonly rounds?: number;
  /** Whether a trainer can run its rounds with no help from the host. */
  readonly runsAhead?: boolean;
  /** Whether one trainer is the only user of the bins, and may release them. */
  readonly singleUse?: boolean;
}

type Use = 'trainer' | 'forest';

interface ChosenEngine {
  readonly engine: Engine;
  readonly threads: number;
  /** Throws if the engine's backend is no longer the active one. */
  readonly checkBackend?: () => void;
}

/** Chooses the engine of one fit, bins the data for it, and runs its trainer or forest grower. */
export class FitEngine {
  private readonly settings: EngineSettings;
  private readonly progress: ProgressLog;
  private choice?: ChosenEngine;

  constructor(settings: EngineSettings, progress: ProgressLog) {
    this.settings = settings;
    this.progress = progress;
  }

  /**
   * Returns the engine, which the first call chooses. `cells` is rows × features, and `use` says
   * whether the fit calls `withTrainer` or `growForest`.
   */
  choose(cells: number, treesPerRound: number, use: Use, sparse?: boolean): ChosenEngine {
    if (this.choice) return this.choice;
    const { leaves, rounds = 1, runsAhead } = this.settings;
    const trainerDriver: Driver = runsAhead ? 'device' : 'host';
    const job: Job = {
      kind: 'fit',
      size: cells * treesPerRound,
      work: { cells, treesPerRound, rounds, driver: use === 'trainer' ? trainerDriver : 'forest' },
      threads: this.settings.threads,
      deep: leaves > MAX_GPU_LEAVES,
      sparse,
    };
    const engine = selectEngine(this.settings.engine, job);
    // Sparse rows grow on the calling thread.
    const threads = sparse ? 1 : selectThreads(job.threads, job);
    this.choice = {
      engine,
      threads,
      checkBackend: engine.runsOnBackend ? pinBackend() : undefined,
    };
    return this.choice;
  }

  /** Bins the data, creates a trainer for the task, and disposes of the trainer after `use`. */
  async withTrainer(
    data: Dataset<unknown>,
    treesPerRound: number,
    createTask: (table: BinnedTable, engine: Engine) => TrainingTask,
    use: (trainer: Trainer, task: TrainingTask) => Promise<void>,
  ): Promise<void> {
    const { table, engine, threads } = await this.prepare(data, treesPerRound, 'trainer');
    const task = createTask(table, engine);
    this.progress.noteKernels(data.isSparse ? 'wasm' : await engine.kernels?.());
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
    const { table, engine, threads } = await this.prepare(data, 1, 'forest');
    const task = { table, target: data.target, policy: cartPolicy(table, settings) };
    const { signal, cluster } = this.settings;
    this.progress.noteKernels(data.isSparse ? 'wasm' : await engine.kernels?.(task));
    async function* grow(own: Iterable<RoundDraw>): AsyncIterable<Tree> {
      for await (const nodes of engine.growForest(task, own, { threads, signal })) {
        const tree = assembleTree(nodes, 0, task);
        yield wantsSparseLeaves(data.target) ? withSparseLeaves(tree) : tree;
      }
    }
    yield* cluster ? growAcrossRanks(cluster, draws, grow) : grow(draws);
  }

  private async prepare(
    data: Dataset<unknown>,
    trees: number,
    use: Use,
  ): Promise<ChosenEngine & { table: BinnedTable }> {
    const choice = this.choose(data.rows * data.encoder.features.length, trees, use, data.isSparse);
    const { engine, threads } = choice;
    const options = { ...this.settings, threads, binsValues: engine.binsValues };
    const { binDataset, findSampleBins } = await loadBinning();
    // Edges always come from the host's float64 quantiles, so that every engine has the same bins.
    const table = await data.binned(options, async (whole) => {
      if (!engine.binsValues) return binDataset(whole, options);
      const features = await findSampleBins(whole, options);
      return { rows: whole.x.shape[0], features, values: whole.x };
    });
    choice.checkBackend?.();
    this.progress.noteEngine(engine.name, threads);
    return { ...choice, table: { ...table, signal: options.signal } };
  }
}
