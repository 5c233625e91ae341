import { checkpoint } from '../core/pause.js';
import type { Dataset } from '../data/dataset.js';
import { activeBackend } from '../engine/backend.js';
import type { EngineName } from '../engine/engine.js';
import { binTable, type Job, selectEngine, selectThreads } from '../engine/select.js';
import type { Trainer, TrainingTask } from '../tree/contract.js';
import type { COMMON_DEFAULTS, CommonOptions, FitOptions, Progress } from './options.js';

/** What really ran. */
export interface TrainingInfo {
  readonly engine: EngineName;
  readonly backend: string;
  /** CPU threads, which bin the data for every engine and train on `simd`. */
  readonly threads: number;
  readonly seconds: number;
  readonly history: readonly Progress[];
}

export type SessionOptions = CommonOptions &
  Required<Pick<CommonOptions, keyof typeof COMMON_DEFAULTS>>;

/** One call of `fit`: gives an algorithm its engine, and keeps the clock and the record. */
export class FitSession {
  readonly signal?: AbortSignal;
  private readonly options: SessionOptions;
  private readonly onProgress: FitOptions['onProgress'];
  private readonly history: Progress[] = [];
  private readonly start = performance.now();
  private ran?: Omit<TrainingInfo, 'seconds' | 'history'>;

  constructor(options: SessionOptions, { signal, onProgress }: FitOptions) {
    this.options = options;
    this.signal = signal;
    this.onProgress = onProgress;
  }

  get info(): TrainingInfo | undefined {
    return this.ran && { ...this.ran, seconds: this.seconds, history: this.history };
  }

  /** Bins the data, loads the rest of the task into an engine, and lends that to `use`. */
  async withTrainer<Result>(
    data: Dataset<unknown>,
    settings: Omit<TrainingTask, 'table'>,
    use: (trainer: Trainer, task: TrainingTask) => Promise<Result>,
  ): Promise<Result> {
    const { options, signal } = this;
    const job: Job = {
      kind: 'fit',
      size: data.x.data.length * settings.objective.initialScores.length,
    };
    const threads = selectThreads(options.threads, job);
    // Chosen before binning too, so that an engine that cannot run says so at once.
    selectEngine(options.engine, job);
    const table = await binTable(data, { ...options, threads, signal });
    const engine = selectEngine(options.engine, job);
    this.ran = { engine: engine.name, backend: activeBackend(), threads };

    const task = { ...settings, table };
    const trainer = await engine.createTrainer(task, threads);
    try {
      return await use(trainer, task);
    } finally {
      trainer.dispose();
    }
  }

  /** Records a finished round. */
  async report(iteration: number, total: number): Promise<void> {
    const progress = { iteration, total, seconds: this.seconds };
    this.history.push(progress);
    await this.onProgress?.(progress);
    await checkpoint(this.signal);
  }

  private get seconds(): number {
    return (performance.now() - this.start) / 1000;
  }
}
