// One call of `fit` or `fitDataset`, from its input to a fitted model. Loaded on demand.
import { rethrowFrom } from '../core/errors.js';
import { needsValues } from '../data/binned-rows.js';
import { type Dataset, type RawDataset, readDataset } from '../data/dataset.js';
import type { RowSelection } from '../data/rows.js';
import type { SchemaOptions } from '../data/schema.js';
import { withClassWeight } from '../data/subset.js';
import { type AnyTarget, alignTarget, type Values } from '../data/targets.js';
import type { Task } from '../data/types.js';
import { backendReady } from '../engine/backend.js';
import type { Algorithm, Extras, Fitted, Trained } from './algorithm.js';
import { checkGroup, internals, isOurs, outputsOf } from './base.js';
import type { ClassifierOptions, FitOptions } from './options.js';
import { FitSession, type SessionOptions } from './session.js';

type ReadTarget<Target> = (y: Values, rows: RowSelection) => Target;

/** What a fit needs of its estimator. */
export interface Fitter<Options, Target> {
  readonly task: Task;
  readonly algorithm: Algorithm<Options, Target>;
  readonly options: Options & ClassifierOptions;
  readonly schema: SchemaOptions;
  readonly readTarget: ReadTarget<Target>;
  /** Lets a callback use an unfinished model through the estimator. */
  standingFor(unfinished: Fitted | undefined, callback: () => unknown): Promise<unknown>;
}

export type FitInput = { readonly x: unknown; readonly y: unknown } | { readonly source: unknown };

/** How to read the training rows. */
export interface Reading<Target> {
  readonly task: Task;
  readonly schema: SchemaOptions & ClassifierOptions;
  readonly readTarget: ReadTarget<Target>;
  /** The model to continue, whose schema is kept. */
  readonly init?: Fitted;
  readonly boosts: boolean;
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

/** Whether it or any member learns from more than a value's bin. */
function readsValues<Options>(
  algorithm: Pick<Algorithm<Options, never>, 'members' | 'readsValues'>,
  options: Options,
): boolean {
  const members = algorithm.members?.(options) ?? [];
  return (
    algorithm.readsValues ??
    members.some(
      (member) => !isOurs(member) || readsValues(member[internals].algorithm, member.options),
    )
  );
}

export async function runFit<Options extends SessionOptions, Target extends AnyTarget>(
  { task, algorithm, options, schema, readTarget, standingFor }: Fitter<Options, Target>,
  input: FitInput,
  { signal, onProgress, validation, sampleWeight, group }: FitOptions,
  init?: Fitted,
): Promise<Fitted> {
  let data: Dataset<Target>;
  const session: FitSession = new FitSession(options, {
    signal,
    onProgress:
      onProgress &&
      ((progress, soFar) =>
        standingFor(soFar && fittedOn(data, soFar(), session), () => onProgress(progress))),
  });
  await backendReady();
  const reading = {
    task,
    schema: { ...schema, classWeight: options.classWeight },
    readTarget: aligned(readTarget, init?.outputs),
    init,
    boosts: Boolean(algorithm.resumable),
  };
  if ('source' in input) {
    if (readsValues(algorithm, options)) throw needsValues();
    data = await (await import('./read-stream.js')).readStream(input.source, reading, session);
  } else {
    checkGroup(task, group);
    const raw = { ...input, sampleWeight, group, signal };
    data = await readDataset(raw, reading.schema, reading.readTarget, init?.encoder);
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
