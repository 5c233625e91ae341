// Converts an estimator to its saved form, and a saved form to a fitted model.
import { isRecord } from '../core/options.js';
import { Encoder } from '../data/encoder.js';
import { type SavedModel, writeModel } from '../format/model.js';
import { invalidModel, type Saved, SavedEstimator } from '../format/values.js';
import type { ReadContext } from './algorithm.js';
import { isEstimator } from './estimator.js';
import type { Fitted } from './fitted.js';
import { LookupPredictor } from './lookups/lookup-predictor.js';
import type { Predictor } from './predictor.js';
import { isOwnEstimator, type OwnEstimator } from './registry.js';

/** Returns an estimator's options as data: members by name and options, and no user code. */
function savedOptions(options: object): object {
  // A user's own metric or loss is code, which cannot be saved.
  const isCode = (name: string): boolean =>
    ['object', 'function'].includes(typeof Reflect.get(options, name));
  const data = {
    ...options,
    ...(isCode('metric') && { metric: undefined }),
    ...(isCode('loss') && { loss: 'custom' }),
  };
  const convert = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(convert);
    if (isOwnEstimator(value))
      return new SavedEstimator(value.algorithm.name, savedOptions(value.options));
    return isEstimator(value) ? new SavedEstimator(null, {}) : value;
  };
  return Object.fromEntries(
    Object.entries(data)
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => [name, convert(value)]),
  );
}

/** Returns the saved form, which `toJSON` writes as JSON and `save` as binary. */
export function writeEstimator({
  algorithm,
  options,
  fitted,
}: Pick<OwnEstimator, 'algorithm' | 'options' | 'fitted'>): Saved {
  const { encoder, outputs, predictor, metadata, summary = {} } = fitted;
  return writeModel({
    estimator: algorithm.name,
    options: savedOptions(options),
    features: encoder.features,
    reading: encoder.reading,
    metadata,
    outputs,
    summary,
    model: predictor.write(),
  });
}

export function readPredictor(
  { read }: OwnEstimator['algorithm'],
  json: unknown,
  context: ReadContext,
): Predictor {
  return isRecord(json) && json.lookups
    ? LookupPredictor.read(json, context, read)
    : read(json, context);
}

/** Builds the fitted model from a saved one, and checks that its outputs suit the estimator. */
export function readFitted(
  { task, algorithm }: Pick<OwnEstimator, 'task' | 'algorithm'>,
  { features, reading, metadata, outputs, summary, model }: SavedModel<unknown>,
  load: ReadContext['load'],
): Fitted {
  if ((task === 'classification') !== Boolean(outputs.classes)) {
    throw invalidModel('outputs', `those of a ${task} model`, outputs);
  }
  const predictor = readPredictor(algorithm, model, { features, outputs, load });
  if (predictor.width !== outputs.width) {
    throw invalidModel('the number of outputs', `the model's ${predictor.width}`, outputs.width);
  }
  return {
    encoder: new Encoder(features, reading, !metadata),
    outputs,
    predictor,
    summary,
    metadata,
  };
}
