import { type EngineSettings, FitEngine } from './fit-engine.js';
import type { SessionOptions } from './options.js';
import { type Observers, ProgressLog } from './progress-log.js';

/** What an algorithm works with during one fit. */
export interface FitSession {
  readonly options: SessionOptions;
  readonly signal?: AbortSignal;
  readonly engine: FitEngine;
  readonly progress: ProgressLog;
  /**
   * The members fitted so far. They are disposed if the fit fails, since no model then holds them.
   */
  readonly members: Set<{ dispose(): void }>;
}

type TreeLimits = { readonly maxLeaves?: number; readonly maxDepth?: number };

/** Returns the most leaves that a tree can have under `maxLeaves` and `maxDepth`. */
export function mostLeaves({
  maxLeaves = Infinity,
  maxDepth = Infinity,
}: SessionOptions & TreeLimits): number {
  return Math.min(maxLeaves, 2 ** maxDepth);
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
  const { engine, threads, maxBins, seed } = parent.options;
  const options = {
    // Members share their bins, so the outermost seed picks the rows that place the edges.
    seed,
    engine: own.engine === 'auto' ? engine : own.engine,
    threads: own.threads ?? threads,
    maxBins: Math.min(own.maxBins, maxBins),
    signal: parent.signal,
    leaves: mostLeaves(own),
  };
  return createSession(options, undefined, parent);
}
