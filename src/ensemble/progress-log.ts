import { checkpoint } from '../core/pause.js';
import { activeBackend } from '../engine/backend.js';
import type { EngineName, Kernels } from '../engine/engine.js';
import type { Trained, TrainingInfo } from './fitted.js';
import type { Progress } from './options.js';

export interface Observers {
  readonly signal?: AbortSignal;
  /** `soFar` builds the model as it stands, for an algorithm that can be continued. */
  onProgress?(progress: Progress, soFar?: () => Trained): unknown;
}

/** The record of one fit: its clock, its rounds, and the engine that ran. */
export class ProgressLog {
  /** Turns the algorithm's model so far into the estimator's. */
  wrapSoFar = (trained: Trained): Trained => trained;
  private readonly observers: Observers;
  private readonly parent?: ProgressLog;
  private readonly history: Progress[] = [];
  private readonly start = performance.now();
  private engineUsed?: Pick<TrainingInfo, 'engine' | 'threads'>;
  private kernels?: Kernels;

  constructor(observers: Observers, parent?: ProgressLog) {
    this.observers = observers;
    this.parent = parent;
  }

  get info(): TrainingInfo {
    const { history, seconds, kernels } = this;
    const { engine = history.length > 0 ? 'custom' : 'none', threads = 1 } = this.engineUsed ?? {};
    return {
      engine,
      ...(kernels && { kernels }),
      backend: activeBackend(),
      threads,
      seconds,
      history,
    };
  }

  /**
   * Records the engine that runs. The first call wins, so an ensemble reports its first member's.
   */
  noteEngine(engine: EngineName, threads: number): void {
    this.engineUsed ??= { engine, threads };
    this.parent?.noteEngine(engine, threads);
  }

  /** Records the kernels of the `simd` engine. Of several members', the addon is reported first, and JavaScript last. */
  noteKernels(kernels?: Kernels): void {
    if (this.kernels !== 'native' && (kernels !== 'js' || !this.kernels))
      this.kernels = kernels ?? this.kernels;
    this.parent?.noteKernels(kernels);
  }

  /** Records a finished round, tells `onProgress`, and lets an abort take effect. */
  async report(
    iteration: number,
    total: number,
    {
      soFar,
      ...facts
    }: Omit<Progress, 'iteration' | 'total' | 'seconds'> & { soFar?: () => Trained } = {},
  ): Promise<void> {
    const known = Object.entries(facts).filter(([, value]) => value !== undefined);
    const progress = { iteration, total, ...Object.fromEntries(known), seconds: this.seconds };
    this.history.push(progress);
    await this.observers.onProgress?.(progress, soFar);
    await checkpoint(this.observers.signal);
  }

  get seconds(): number {
    return (performance.now() - this.start) / 1000;
  }
}
