// Runs one fit: reads and checks the input, trains the algorithm, and returns the fitted model.
// This file is loaded on demand.

import { invalidData, rethrowFrom } from '../core/errors.js';
import { joinArrays } from '../core/gather.js';
import { LIBRARY_VERSION } from '../core/version.js';
import { type Dataset, valuesNotKept, withClassWeight } from '../data/dataset.js';
import { DeviceTable } from '../data/device-table.js';
import { isTensor } from '../data/matrix.js';
import { type FeatureProfile, profileOf, profileRows } from '../data/profile.js';
import { type Precheck, type RawDataset, readDataset } from '../data/read-dataset.js';
import type { RowSelection } from '../data/rows.js';
import {
  type AnyTarget,
  alignTarget,
  checkAreClasses,
  isClassTarget,
  targetWidth,
} from '../data/targets.js';
import type { Matrix } from '../data/types.js';
import type { Values } from '../data/values.js';
import { backendReady } from '../engine/backend.js';
import { HOST_ENGINE, openOnDevice } from '../engine/select.js';
import { outputsOf } from '../format/model.js';
import { checkRunsAcrossRanks } from './across-ranks.js';
import type { Extras } from './algorithm.js';
import { checkContinuable, withNewCategories } from './continuing.js';
import type { Fitted, Trained } from './fitted.js';
import { LookupPredictor } from './lookups/lookup-predictor.js';
import { checkGroup, checkOffset, type FitDatasetOptions, type FitOptions } from './options.js';
import type { Predictor } from './predictor.js';
import type { Observers } from './progress-log.js';
import { readTargetOf } from './read-target.js';
import { type EstimatorConfig, readsValues, schemaOptionsOf } from './registry.js';
import { createSession, type FitSession, fitShape, memberSession } from './session.js';

const FEWEST_CATEGORIES_FOR_LOOKUPS = 10;

type ReadTarget = (y: Values, rows: RowSelection) => AnyTarget;

/** What a call of `fit` or `fitDataset` needs of its estimator. */
export interface Fitter {
  readonly estimator: EstimatorConfig;
  /** Makes the estimator act as the model so far or, with no argument, as it did before the fit. */
  setUnfinished(unfinished?: Fitted): void;
}

export type FitInput = { readonly x: unknown; readonly y: unknown } | { readonly source: unknown };

/** The number of raw scores per row in boosting. Two classes share one log-odds. */
function scoreColumns(target: AnyTarget): number {
  return isClassTarget(target) && target.classes.length === 2 ? 1 : targetWidth(target);
}

function lookupNames(predictor: Predictor): string[] {
  const own = predictor instanceof LookupPredictor ? predictor.lookups.map(({ name }) => name) : [];
  return [...own, ...(predictor.parts ?? []).flatMap((part) => lookupNames(part.predictor))];
}

function fittedOn(
  { encoder, target, rows }: Dataset<AnyTarget>,
  trained: Trained,
  { progress }: FitSession,
  features?: FeatureProfile[],
): Fitted {
  const computed = encoder.features.slice(encoder.given.length).map(({ name }) => name);
  const derived = [...new Set([...computed, ...lookupNames(trained.predictor)])];
  const info = derived.length > 0 ? { ...progress.info, derived } : progress.info;
  const metadata = encoder.countsTicks
    ? undefined
    : { version: LIBRARY_VERSION, rows, ...(features && { features }) };
  return { ...trained, encoder, outputs: outputsOf(target), info, metadata };
}

function profiledRows(data: Dataset<AnyTarget>): Matrix {
  const rows = profileRows(data.rows);
  const own = data.rowsForTrees(rows);
  return { data: joinArrays(data.cluster, own.data), shape: [rows.length, own.shape[1]] };
}

/** Most tables have no feature of so many categories, and their fits load no code for statistics. */
function mayNeedLookups(
  { encoder }: Dataset<AnyTarget>,
  { options }: FitSession,
  init?: Trained,
): boolean {
  const least = Math.min(FEWEST_CATEGORIES_FOR_LOOKUPS, options.maxBins + 1);
  return (
    init?.predictor instanceof LookupPredictor ||
    encoder.features.some(({ categories = [] }) => categories.length >= least)
  );
}

async function train(
  estimator: EstimatorConfig,
  data: Dataset<AnyTarget>,
  session: FitSession,
  extras: Extras<AnyTarget>,
  profile?: FeatureProfile[],
): Promise<Fitted> {
  const { algorithm, options } = estimator;
  try {
    const trained = mayNeedLookups(data, session, extras.init)
      ? (await import('./lookups/train.js')).trainWithLookups(estimator, data, session, extras)
      : algorithm.train(data, options, session, extras);
    return fittedOn(data, await trained, session, profile);
  } catch (error) {
    for (const member of session.members) member.dispose();
    throw error;
  }
}

/**
 * Wraps `read` so that it reads the target on an existing model's classes, if `outputs` is given.
 */
function alignedReader(read: ReadTarget, outputs?: Fitted['outputs']): ReadTarget {
  return outputs ? (y, rows) => alignTarget(read(y, rows), rows, outputs) : read;
}

async function readAndTrain(
  { estimator, setUnfinished }: Fitter,
  input: FitInput,
  {
    signal,
    onProgress,
    validation,
    sampleWeight,
    group,
    time,
    offset,
    cluster,
  }: FitOptions & FitDatasetOptions,
  init?: Fitted,
): Promise<Fitted> {
  const { task, algorithm, options } = estimator;
  const { boosts = false, members } = algorithm;
  const readTarget: ReadTarget = (y, rows) => readTargetOf(estimator, y, rows);
  const isStream = 'source' in input;
  let data: Dataset<AnyTarget>;
  let numbers: Matrix | undefined;
  let profile: FeatureProfile[] | undefined;
  const showProgress: Observers['onProgress'] = async (progress, soFar) => {
    setUnfinished(soFar && fittedOn(data, session.progress.wrapSoFar(soFar()), session, profile));
    try {
      await onProgress?.(progress);
    } finally {
      setUnfinished();
    }
  };
  // An ensemble of members has no trees of its own, and a booster hands its bins to one trainer.
  const settings = {
    ...options,
    signal,
    ...fitShape(options),
    ...(members && { leaves: 0 }),
    singleUse: boosts,
    ...(cluster && { cluster, engine: HOST_ENGINE, threads: options.threads ?? cluster.cores }),
  };
  const session = createSession(settings, onProgress && showProgress);
  await backendReady();

  // Refuses a job that is too large for its engine, before the features are read.
  const precheck: Precheck<AnyTarget> = async (allRows, features, target) => {
    if (isClassTarget(target) && !init) checkAreClasses(target);
    // With in-memory input, members may train on only some rows, and linear models need no bins.
    if (!isStream && (members || algorithm.readsValues)) return;
    const rows =
      allRows - (validation ? 0 : Math.ceil(allRows * (algorithm.heldOutShare?.(options) ?? 0)));
    const columns = boosts ? scoreColumns(target) : 0;
    const { engine } = session.engine.choose(
      rows * features,
      columns || 1,
      boosts ? 'trainer' : 'forest',
    );
    await engine.checkCapacity?.(rows, features, columns);
  };
  const schema = schemaOptionsOf(estimator);
  const weightedSchema = { ...schema, classWeight: options.classWeight, learnsCategories: true };
  const readOwnTarget = alignedReader(readTarget, init?.outputs);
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
    [data, numbers] = await readStream(input.source, reading, settings);
  } else {
    checkGroup(task, group);
    const raw = { ...input, sampleWeight, group, time, offset, signal };
    data = await readDataset(raw, weightedSchema, readOwnTarget, init?.encoder, precheck);
    numbers = data.isSparse || data.isOnDevice ? undefined : data.x;
  }
  checkOffset(algorithm, data.target.offsets);
  if (numbers) {
    // A stream's sample has no codes of categories, so those come from its bins.
    profile = profileOf(data.encoder.given, numbers, isStream ? profiledRows(data) : undefined);
  }
  // A stream's sample is large, and training does not need it.
  numbers = undefined;
  const readValidation = async (raw: RawDataset): Promise<Dataset<AnyTarget>> => {
    checkGroup(task, raw.group);
    if (Boolean(raw.offset) !== Boolean(data.target.offsets))
      throw invalidData(
        'The validation rows need an offset if, and only if, the training rows have one.',
      );
    return readDataset(
      raw,
      schema,
      alignedReader(readTarget, outputsOf(data.target)),
      data.encoder,
    );
  };
  const held =
    validation &&
    (await readValidation({ ...validation, signal }).catch(rethrowFrom('validation')));
  return train(
    estimator,
    data,
    session,
    {
      validation: held,
      init: init && withNewCategories(estimator, init, data),
    },
    profile,
  );
}

/** Runs a fit. A tensor stays on its device, unless the fit is sure to need its values on the host. */
export async function runFit(
  fitter: Fitter,
  input: FitInput,
  options: FitOptions & FitDatasetOptions,
  init?: Fitted,
): Promise<Fitted> {
  const { estimator } = fitter;
  const { cluster } = options;
  if (init) checkContinuable(init.predictor);
  if (cluster) {
    return cluster.together(() => {
      checkRunsAcrossRanks(cluster, estimator, init);
      return readAndTrain(fitter, input, options, init);
    });
  }
  const x = 'x' in input ? input.x : undefined;
  const mayStay =
    isTensor(x) && !init && schemaOptionsOf(estimator).derive !== 'auto' && !readsValues(estimator);
  const matrix = mayStay ? await openOnDevice(x, estimator.options.engine) : undefined;
  if (!matrix) return readAndTrain(fitter, input, options, init);
  try {
    return await readAndTrain(fitter, { ...input, x: new DeviceTable(matrix) }, options);
  } finally {
    matrix.dispose();
  }
}

/** Trains a member or a fold on prepared data, whose schema, classes and bins it shares. */
export function fitPrepared(
  estimator: EstimatorConfig,
  data: Dataset<AnyTarget>,
  parent: FitSession,
  validation?: Dataset<AnyTarget>,
): Promise<Fitted> {
  const { options } = estimator;
  return train(
    estimator,
    withClassWeight(data, options.classWeight),
    memberSession(parent, options),
    { validation },
  );
}
