// Fits a model to the training rows and saves it; or, if interrupted, saves a checkpoint.

import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { EnsembleError } from '../core/errors.js';
import { gather, together } from '../core/gather.js';
import { sum } from '../core/math.js';
import { checkpoint as yieldOrAbort } from '../core/pause.js';
import type { Batch, Input } from '../data/types.js';
import { compact } from '../ensemble/compact.js';
import type { FitOptions, Progress } from '../ensemble/options.js';
import type { AnyModel } from '../ensemble/rebuild.js';
import { readsValues } from '../ensemble/registry.js';
import { saveModelFile } from '../node/model-file.js';
import {
  type Checkpoint,
  checkpointPath,
  checkResumes,
  digestOf,
  type Round,
  saveCheckpoint,
} from './checkpoint.js';
import { collect, type Examples, type Labelled, locateError } from './examples.js';
import { Interrupted, interruptible } from './interrupt.js';
import { withProgress } from './terminal.js';

export interface Job {
  readonly model: AnyModel;
  readonly data: Labelled;
  /** Starts a pass over the training rows. */
  read(): AsyncIterable<Examples>;
  readonly out: string;
  readonly compact?: boolean;
  readonly resumed?: Checkpoint;
}

interface Outcome {
  readonly rows: number;
  /** The scores of each round, including the rounds before a resumed checkpoint. */
  readonly history: Round[];
}

/** `fitDataset` reads its source this many times. */
const PASSES = 2;
/** A model that only prefers the values gets a stream of any larger table. */
const MAX_PREFERRED_CELLS = 2 ** 24;

/** Streams the rows to the model, or loads them all if it needs their values. Returns the row count. */
async function runFit(
  job: Job,
  options: FitOptions,
  advance: (fraction: number) => void,
): Promise<number> {
  const { model, data, read } = job;
  let [rows, passes] = [0, 0];
  async function* pass(): AsyncGenerator<Examples> {
    rows = 0;
    for await (const batch of read()) {
      await yieldOrAbort(options.signal);
      advance(Math.min((passes + batch.rows[0] / data.table.rows) / PASSES, 1));
      rows += batch.rows.length;
      yield batch;
    }
    passes++;
  }
  const cells = data.table.rows * data.features.size;
  if (readsValues(model) || (model.algorithm.prefersValues && cells <= MAX_PREFERRED_CELLS)) {
    const { xs, ys, sampleWeight, group, time } = await collect(pass());
    const learner: { fit(x: Input, y: never, options: FitOptions): unknown } = model;
    await learner.fit(xs, ys as never, { ...options, sampleWeight, group, time });
  } else {
    await model.fitDataset(
      async function* (): AsyncGenerator<Batch> {
        for await (const batch of pass())
          yield {
            xs: batch.xs,
            ys: batch.ys,
            sampleWeight: batch.sampleWeight,
            group: batch.group,
            time: batch.time,
          };
      },
      { ...options, cluster: data.cluster },
    );
  }
  return sum(gather(data.cluster, rows));
}

/** Saves the model. One that is too large for JSON is saved as binary, and an error says where. */
async function saveWithFallback(model: AnyModel, out: string): Promise<void> {
  try {
    await saveModelFile(model, out);
  } catch (error) {
    if (!(error instanceof EnsembleError) || error.code !== 'LIMIT_EXCEEDED') throw error;
    let fallback = `${out}.bin`;
    for (let copy = 2; existsSync(fallback); copy++) fallback = `${out}.${copy}.bin`;
    await saveModelFile(model, fallback);
    throw new EnsembleError(
      error.code,
      `The model is too large for JSON, so it was saved as ${fallback}, which every command reads.`,
    );
  }
}

export async function fitAndSave(job: Job): Promise<Outcome> {
  const { model, data, read, out, resumed } = job;
  const { cluster } = data;
  const path = checkpointPath(out);
  const onRankZero = (work: () => Promise<void>): Promise<void> =>
    together(cluster, async () => (cluster?.rank ? undefined : work()));
  if (resumed) checkResumes(resumed, model, await digestOf(read(), cluster));
  const history = [...(resumed?.history ?? [])];
  return interruptible(async (interrupt) => {
    let started = false;
    // On an interrupt, a booster that has finished a round runs to the end of the current one,
    // where `onProgress` saves a checkpoint. Any other fit stops at once.
    const abort = new AbortController();
    const stop = (message: string, signal = interrupt.reason.signal): void =>
      abort.abort(new Interrupted(signal, message));
    interrupt.addEventListener('abort', () => {
      if (!model.algorithm.boosts)
        stop('Interrupted. Nothing was saved: only --model boosting can resume.');
      else if (!started) stop('Interrupted before the end of a round. Nothing was saved.');
    });
    const rows = await withProgress('Preparing', (advance, restart) => {
      const onProgress = async ({
        iteration,
        total,
        train,
        validation,
      }: Progress): Promise<void> => {
        if (!started) {
          started = true;
          restart('Training');
        }
        advance(iteration / total);
        history.push({ iteration, train, validation });
        // A signal reaches the ranks at different times, and they must stop after the same round.
        const heard = gather(cluster, interrupt.reason?.signal).find(Boolean);
        if (!heard || abort.signal.aborted || iteration === total) return;
        restart('Saving a checkpoint');
        const rows = resumed?.rows ?? (await digestOf(read(), cluster));
        await onRankZero(() => saveCheckpoint(path, { model, history, rows }));
        stop(
          `Interrupted after round ${iteration} of ${total}, and saved ${path}. Add --resume to continue.`,
          heard,
        );
      };
      return runFit(job, { signal: abort.signal, onProgress, initModel: resumed?.model }, advance);
    }).catch((error) => locateError(error, data, read(), cluster));
    await onRankZero(async () => {
      await saveWithFallback(job.compact ? compact(model) : model, out);
      if (resumed) await rm(path, { force: true });
    });
    if (interrupt.aborted)
      throw new Interrupted(
        interrupt.reason.signal,
        `Interrupted, but ${out} is complete and saved.`,
      );
    return { rows, history };
  });
}
