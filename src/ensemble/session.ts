import { type EngineSettings, FitEngine } from './fit-engine.js';
import type { SessionOptions } from './options.js';
import { type Observers, ProgressLog } from './progress-log.js';

/** What an algorithm works with during one fit. */
export interface FitSession {
  readonly options: EngineSettings;
  readonly signal?: AbortSignal;
  readonly engine: FitEngine;
  readonly progress: ProgressLog;
  /**
   * The members fitted so far. They are disposed if the fit fails, since no model then holds them.
   */
  readonly members: Set<{ dispose(): void }>;
}

/** The options, of whichever estimator, that bear on the choice of an engine. */
interface ShapeOptions extends SessionOptions {
  readonly maxLeaves?: number;
  readonly maxDepth?: number;
  readonly nEstimators?: number;
  readonly loss?: unknown;
  readonly step?: unknown;
}

/** The losses whose rounds need nothing from the host, unless a line search sets the step. */
const DEVICE_LOSSES: readonly unknown[] = [
  'squaredError',
  'logLoss',
  'poisson',
  'gamma',
  'tweedie',
];

/** Describes the trees and rounds that an estimator's options ask for. */
export function fitShape({
  maxLeaves = Infinity,
  maxDepth = Infinity,
  nEstimators,
  loss,
  step,
}: ShapeOptions): Pick<EngineSettings, 'leaves' | 'rounds' | 'runsAhead'> {
  return {
    leaves: Math.min(maxLeaves, 2 ** maxDepth),
    rounds: nEstimators,
    runsAhead: DEVICE_LOSSES.includes(loss) && step !== 'lineSearch',
  };
}

export function createSession(
  options: EngineSettings,
  onProgress?: Observers['onProgress'],
  parent?: FitSession,
): FitSession {
  const { signal } = options;
  const progress = new ProgressLog({ signal, onProgress }, parent?.progress);
  return {
    options,
    signal,
    progress,
    engine: new FitEngine(options, progress),
    members: new Set(),
  };
}

/** A member inherits from its ensemble each option that it leaves at the default. */
export function memberSession(parent: FitSession, own: SessionOptions): FitSession {
  const { engine, threads, maxBins, seed, rounds, derive, deadline, isRough } = parent.options;
  const shape = fitShape(own);
  const options = {
    // Members share their bins, so the outermost seed picks the rows that place the edges.
    seed,
    engine: own.engine === 'auto' ? engine : own.engine,
    threads: own.threads ?? threads,
    maxBins: Math.min(own.maxBins, maxBins),
    derive: own.derive ?? derive,
    signal: parent.signal,
    deadline,
    isRough,
    ...shape,
    // Bagging and AdaBoost grow all their trees in the session of one decision tree.
    rounds: shape.rounds ?? rounds,
  };
  return createSession(options, undefined, parent);
}
