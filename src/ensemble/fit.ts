// One fit, from its input to a fitted model. This file is loaded on demand.
import { rethrowFrom } from '../core/errors.js';
import { type Dataset, valuesNotKept, withClassWeight } from '../data/dataset.js';
import { type Precheck, type RawDataset, readDataset } from '../data/read-dataset.js';
import type { RowSelection } from '../data/rows.js';
import {
  type AnyTarget,
  alignTarget,
  checkAreClasses,
  isClassTarget,
  targetWidth,
} from '../data/targets.js';
import type { Values } from '../data/values.js';
import { backendReady } from '../engine/backend.js';
import { outputsOf } from '../format/model.js';
import type { Extras } from './algorithm.js';
import type { Fitted, Trained } from './fitted.js';
import { checkGroup, type FitOptions } from './options.js';
import type { Observers } from './progress-log.js';
import { type OwnEstimator, readsValues, schemaOptionsOf } from './registry.js';
import { createSession, type FitSession, memberSession, mostLeaves } from './session.js';

type ReadTarget = (y: Values, rows: RowSelection) => AnyTarget;
type Configured = Pick<OwnEstimator, 'task' | 'algorithm' | 'options'>;

/** What a call of `fit` or `fitDataset` needs of its estimator. */
export interface Fitter {
  readonly estimator: Configured;
  readonly readTarget: ReadTarget;
  /** Makes the estimator act as an unfinished model or, given none, as it did before the fit. */
  expose(unfinished?: Fitted): void;
}

export type FitInput = { readonly x: unknown; readonly y: unknown } | { readonly source: unknown };

function scoreColumns(target: AnyTarget): number {
  return isClassTarget(target) && target.classes.length === 2 ? 1 : targetWidth(target);
}

function fittedOn(
  { encoder, target }: Dataset<AnyTarget>,
  trained: Trained,
  { progress }: FitSession,
): Fitted {
  return { ...trained, encoder, outputs: outputsOf(target), info: progress.info };
}

async function train(
  { algorithm, options }: Configured,
  data: Dataset<AnyTarget>,
  session: FitSession,
  extras: Extras<AnyTarget>,
): Promise<Fitted> {
  try {
    return fittedOn(data, await algorithm.train(data, options, session, extras), session);
  } catch (error) {
    for (const member of session.members) member.dispose();
    throw error;
  }
}

/** Given an existing model's `outputs`, reads the target on that model's classes. */
function aligned(read: ReadTarget, outputs?: Fitted['outputs']): ReadTarget {
  return outputs ? (y, rows) => alignTarget(read(y, rows), rows, outputs) : read;
}

export async function runFit(
  { estimator, readTarget, expose }: Fitter,
  input: FitInput,
  { signal, onProgress, validation, sampleWeight, group }: FitOptions,
  init?: Fitted,
): Promise<Fitted> {
  const { task, algorithm, options } = estimator;
  const { boosts = false, members } = algorithm;
  const isStream = 'source' in input;
  let data: Dataset<AnyTarget>;
  const showProgress: Observers['onProgress'] = async (progress, soFar) => {
    expose(soFar && fittedOn(data, soFar(), session));
    try {
      await onProgress?.(progress);
    } finally {
      expose();
    }
  };
  // An ensemble of members has no trees of its own, and a booster hands its bins to one trainer.
  const settings = {
    ...options,
    signal,
    leaves: members ? 0 : mostLeaves(options),
    singleUse: boosts,
  };
  const session = createSession(settings, onProgress && showProgress);
  await backendReady();

  const precheck: Precheck<AnyTarget> = async (allRows, features, target) => {
    if (isClassTarget(target) && !init) checkAreClasses(target);
    // From memory, members may train on a part of the rows, and linear models need no bins.
    if (!isStream && (members || algorithm.readsValues)) return;
    const rows =
      allRows - (validation ? 0 : Math.ceil(allRows * (algorithm.heldOutShare?.(options) ?? 0)));
    const columns = boosts ? scoreColumns(target) : 0;
    const { engine } = session.engine.choose(rows * features * (columns || 1));
    await engine.checkCapacity?.(rows, features, columns);
  };
  const schema = schemaOptionsOf(estimator);
  const weightedSchema = { ...schema, classWeight: options.classWeight };
  const readOwnTarget = aligned(readTarget, init?.outputs);
  if (isStream) {
    if (readsValues(estimator)) throw valuesNotKept();
    const { readStream } = await import('./read-stream.js');
    const replays = algorithm.resumes === 'replays';
    const reading = {
      task,
      schema: weightedSchema,
      readTarget: readOwnTarget,
      init,
      replays,
      precheck,
    };
    data = await readStream(input.source, reading, settings);
  } else {
    checkGroup(task, group);
    const raw = { ...input, sampleWeight, group, signal };
    data = await readDataset(raw, weightedSchema, readOwnTarget, init?.encoder, precheck);
  }
  const readHeld = async (raw: RawDataset): Promise<Dataset<AnyTarget>> => {
    checkGroup(task, raw.group);
    return readDataset(raw, schema, aligned(readTarget, outputsOf(data.target)), data.encoder);
  };
  const held =
    validation && (await readHeld({ ...validation, signal }).catch(rethrowFrom('validation')));
  return train(estimator, data, session, { validation: held, init });
}

/** Trains a member or a fold on prepared data, whose schema, classes and bins it shares. */
export function fitPrepared(
  estimator: Configured,
  data: Dataset<AnyTarget>,
  parent: FitSession,
): Promise<Fitted> {
  const { options } = estimator;
  return train(
    estimator,
    withClassWeight(data, options.classWeight),
    memberSession(parent, options),
    {},
  );
}
