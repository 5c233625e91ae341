// One call of `fit` or `fitDataset`, from its input to a fitted model. Loaded on demand.

import { rethrowFrom } from '../core/errors.js';
import { valuesNotKept } from '../data/binned-rows.js';
import { type Admit, type Dataset, type RawDataset, readDataset } from '../data/dataset.js';
import type { RowSelection } from '../data/rows.js';
import type { SchemaOptions } from '../data/schema.js';
import { withClassWeight } from '../data/subset.js';
import {
  type AnyTarget,
  alignTarget,
  checkAreClasses,
  isClassTarget,
  targetWidth,
} from '../data/targets.js';
import type { Task } from '../data/types.js';
import type { Values } from '../data/values.js';
import { backendReady } from '../engine/backend.js';
import { checkCapacity } from '../engine/select.js';
import { outputsOf } from '../format/model.js';
import type { Algorithm, Extras, Fitted, Trained } from './algorithm.js';
import { readsValues } from './internals.js';
import { type ClassifierOptions, checkGroup, type FitOptions } from './options.js';
import { FitSession, type SessionOptions } from './session.js';

type ReadTarget<Target> = (y: Values, rows: RowSelection) => Target;

/** What a fit needs of its estimator. */
export interface Fitter<Options, Target> {
  readonly task: Task;
  readonly algorithm: Algorithm<Options, Target>;
  readonly options: Options & ClassifierOptions;
  readonly schema: SchemaOptions;
  readonly readTarget: ReadTarget<Target>;
  /** Makes the estimator act as an unfinished model or, given none, as it did before. */
  expose(unfinished?: Fitted): void;
}

export type FitInput = { readonly x: unknown; readonly y: unknown } | { readonly source: unknown };

/** How to read the training rows. */
export interface Reading<Target> {
  readonly task: Task;
  readonly schema: SchemaOptions & ClassifierOptions;
  readonly readTarget: ReadTarget<Target>;
  /** The model to continue, whose schema is kept. */
  readonly init?: Fitted;
  /** Whether that model is run on the rows, whose bins must then keep its splits. */
  readonly replays: boolean;
  readonly boosts: boolean;
  readonly admit: Admit<Target>;
}

function scoreColumns(target: AnyTarget): number {
  return isClassTarget(target) && target.classes.length === 2 ? 1 : targetWidth(target);
}

function fittedOn(
  { encoder, target }: Dataset<AnyTarget>,
  trained: Trained,
  { info }: FitSession,
): Fitted {
  return { ...trained, encoder, outputs: outputsOf(target), info };
}

async function train<Options, Target extends AnyTarget>(
  algorithm: Algorithm<Options, Target>,
  options: Options,
  data: Dataset<Target>,
  session: FitSession,
  extras: Extras<Target>,
): Promise<Fitted> {
  try {
    return fittedOn(data, await algorithm.train(data, options, session, extras), session);
  } catch (error) {
    for (const member of session.members) member.dispose();
    throw error;
  }
}

/** With `outputs`, on an existing model's classes. */
function aligned<Target extends AnyTarget>(
  read: ReadTarget<Target>,
  outputs?: Fitted['outputs'],
): ReadTarget<Target> {
  return outputs ? (y, rows) => alignTarget(read(y, rows), rows, outputs) : read;
}

export async function runFit<Options extends SessionOptions, Target extends AnyTarget>(
  { task, algorithm, options, schema, readTarget, expose }: Fitter<Options, Target>,
  input: FitInput,
  { signal, onProgress, validation, sampleWeight, group }: FitOptions,
  init?: Fitted,
): Promise<Fitted> {
  let data: Dataset<Target>;
  const session: FitSession = new FitSession(options, {
    signal,
    onProgress:
      onProgress &&
      (async (progress, soFar) => {
        expose(soFar && fittedOn(data, soFar(), session));
        try {
          await onProgress(progress);
        } finally {
          expose();
        }
      }),
  });
  await backendReady();
  const boosts = Boolean(algorithm.boosts);
  const isStream = 'source' in input;
  const reading: Reading<Target> = {
    task,
    schema: { ...schema, classWeight: options.classWeight },
    readTarget: aligned(readTarget, init?.outputs),
    init,
    replays: algorithm.resumes === 'replays',
    boosts,
    async admit(rows, features, target) {
      if (isClassTarget(target) && !init) checkAreClasses(target);
      // From memory, members may train on a part of the rows, and linear models need no bins.
      if (!isStream && (algorithm.members || algorithm.readsValues)) return;
      const heldOut = validation ? 0 : Math.ceil(rows * (algorithm.heldOutShare?.(options) ?? 0));
      await checkCapacity(
        options.engine,
        rows - heldOut,
        features,
        boosts ? scoreColumns(target) : 0,
      );
    },
  };
  if (isStream) {
    if (readsValues(algorithm, options)) throw valuesNotKept();
    data = await (await import('./read-stream.js')).readStream(input.source, reading, session);
  } else {
    checkGroup(task, group);
    const raw = { ...input, sampleWeight, group, signal };
    data = await readDataset(raw, reading.schema, reading.readTarget, init?.encoder, reading.admit);
  }
  const readHeld = async (raw: RawDataset): Promise<Dataset<Target>> => {
    checkGroup(task, raw.group);
    return readDataset(raw, schema, aligned(readTarget, outputsOf(data.target)), data.encoder);
  };
  const held =
    validation && (await readHeld({ ...validation, signal }).catch(rethrowFrom('validation')));
  return train(algorithm, options, data, session, { validation: held, init });
}

/** As part of another estimator's fit, on its schema, classes and bins. */
export async function fitWithin<Options extends SessionOptions, Target extends AnyTarget>(
  algorithm: Algorithm<Options, Target>,
  options: Options & ClassifierOptions,
  shared: Dataset<Target>,
  parent: FitSession,
): Promise<Fitted> {
  const data = withClassWeight(shared, options.classWeight);
  return train(algorithm, options, data, parent.forMember(options), {});
}
