import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError } from '../../core/errors.js';
import { isRecord } from '../../core/options.js';
import type { Dataset } from '../../data/dataset.js';
import { inputRow } from '../../data/rows.js';
import { subsetMatrix } from '../../data/subset.js';
import type { AnyTarget } from '../../data/targets.js';
import type { Matrix } from '../../data/types.js';
import { FORMAT, outputsOf } from '../../format/model.js';
import {
  invalidModel,
  readChoice,
  readNumbers,
  readRecord,
  type Saved,
} from '../../format/values.js';
import type { ReadContext } from '../algorithm.js';
import { Classifier } from '../classifier.js';
import { type Estimator, memberFormats } from '../estimator.js';
import type { DisposeScope, Prediction, Predictor, Request } from '../predictor.js';
import { Ranker } from '../ranker.js';
import { isOwnEstimator, type OwnEstimator } from '../registry.js';
import { Regressor } from '../regressor.js';
import { writeEstimator } from '../saved-estimator.js';
import type { FitSession } from '../session.js';
import { ExternalPredictor, fitExternal } from './external.js';

/** How a member's training data differs from the ensemble's. */
interface MemberSample {
  /** [rows] How many times each row was drawn. */
  readonly counts?: ArrayLike<number>;
  /** [rows] Row weights that replace the ensemble's. */
  readonly weights?: Float64Array;
  /** The features that the member sees. Default: all. */
  readonly columns?: readonly number[];
  readonly seed?: number;
  /** Rows for a booster of all the features to stop early on. */
  readonly validation?: Dataset<AnyTarget>;
}

/** A user's subclass that has a `fit` of its own must be fitted through it. */
export function overridesFit({ fit }: Estimator): boolean {
  return [Classifier, Regressor, Ranker].every(({ prototype }) => fit !== prototype.fit);
}

/** A fitted estimator inside an ensemble. It predicts from the ensemble's coded rows. */
export class Member {
  readonly estimator: Estimator;
  readonly predictor: Predictor;
  readonly columns?: readonly number[];
  /** What an external estimator was fitted on. If it derived other features, it cannot be saved. */
  private readonly externalInput?: { readonly name: string; readonly nFeatures: number };

  /** Fits a clone of `template`. Error messages call it `name`, such as `estimators[0]`. */
  static async fit(
    template: Estimator,
    name: string,
    data: Dataset<AnyTarget>,
    session: FitSession,
    sample: MemberSample = {},
  ): Promise<Member> {
    const { counts, columns, seed } = sample;
    const baseWeights = sample.weights ?? (counts && data.copyWeights());
    if (isOwnEstimator(template) && !overridesFit(template)) {
      const estimator = template.clone(seed === undefined ? {} : { seed });
      const weights = counts
        ? baseWeights?.map((weight, row) => weight * counts[row])
        : baseWeights;
      const { fitPrepared } = await import('../fit.js');
      const fitted = await fitPrepared(
        estimator,
        data.view(weights, columns),
        session,
        sample.validation,
      );
      return new Member(estimator.withFitted(fitted), fitted.predictor, columns).trackedBy(session);
    }
    const estimator = template.clone();
    // The view drops the rows that were not drawn, and `fitExternal` repeats the others.
    const view = data.view(
      counts ? baseWeights?.map((weight, row) => (counts[row] > 0 ? weight : 0)) : baseWeights,
      columns,
    );
    const viewCounts =
      counts &&
      Array.from({ length: view.rows }, (_, position) => counts[inputRow(view.kept, position)]);
    try {
      const seen = await fitExternal(estimator, view, viewCounts, session.signal);
      const predictor = new ExternalPredictor(estimator, name, outputsOf(data.target), seen);
      return new Member(estimator, predictor, columns, {
        name,
        nFeatures: view.x.shape[1],
      }).trackedBy(session);
    } catch (error) {
      estimator.dispose?.();
      throw error;
    }
  }

  static of(estimator: OwnEstimator): Member {
    return new Member(estimator, estimator.fitted.predictor);
  }

  static read(json: unknown, name: string, { features, outputs, load }: ReadContext): Member {
    const path = `model.${name}`;
    const saved = readRecord(json, path);
    const isFeature = (column: number): boolean => features[column] !== undefined;
    const columns =
      saved.columns === undefined
        ? undefined
        : readNumbers(saved.columns, `${path}.columns`, undefined, 'a feature', isFeature);
    const model = readRecord(saved.model, `${path}.model`);
    if (saved.external && model.format !== FORMAT) {
      const external = memberFormats.get(model.format)?.(
        model,
        (columns ?? features).length,
        outputs.width,
      );
      if (external)
        return new Member(external, new ExternalPredictor(external, name, outputs), columns);
      throw invalidModel(
        `${path}.model.format`,
        "one of this library's (for a network, first import 'tfjs-ensemble/layers')",
        model.format,
      );
    }
    const estimator = load(saved.model);
    const fitted = isOwnEstimator(estimator) ? estimator.fitted : undefined;
    if (fitted?.encoder.features.length !== (columns ?? features).length) {
      throw invalidModel(path, `a model of ${(columns ?? features).length} features`, saved.model);
    }
    const isExternal = readChoice(saved.external ?? false, `${path}.external`, [false, true]);
    const predictor = isExternal
      ? new ExternalPredictor(estimator, name, outputs)
      : fitted.predictor;
    if (predictor.width !== outputs.width)
      throw invalidModel(path, `a model of ${outputs.width} outputs`, saved.model);
    return new Member(estimator, predictor, columns);
  }

  private constructor(
    estimator: Estimator,
    predictor: Predictor,
    columns?: readonly number[],
    externalInput?: Member['externalInput'],
  ) {
    this.estimator = estimator;
    this.predictor = predictor;
    this.columns = columns;
    this.externalInput = externalInput;
  }

  predict(x: Matrix, request: Request): Promise<Prediction> {
    return this.predictor.predict(
      subsetMatrix(x, { columns: this.columns }),
      this.memberRequest(request),
    );
  }

  predictSync(x: Matrix, request: Request): Matrix {
    return this.predictor.predictSync(
      subsetMatrix(x, { columns: this.columns }),
      this.memberRequest(request),
    );
  }

  predictTensor(x: tf.Tensor2D, request: Request): tf.Tensor2D {
    const subset = this.columns ? tf.gather(x, Int32Array.from(this.columns), 1) : x;
    return this.predictor.predictTensor(subset, this.memberRequest(request));
  }

  write(): Saved {
    const { estimator, predictor, columns, externalInput } = this;
    const isExternal = predictor instanceof ExternalPredictor;
    const model =
      isOwnEstimator(estimator) && !isExternal ? writeEstimator(estimator) : predictor.write();
    const features = isRecord(model) && model.features;
    if (externalInput && Array.isArray(features) && features.length !== externalInput.nFeatures) {
      throw new EnsembleError(
        'INVALID_OPTION',
        `Member ${externalInput.name} cannot be saved: it is given ${externalInput.nFeatures} features, but its toJSON has ${features.length}.`,
      );
    }
    return {
      ...(columns && { columns: [...columns] }),
      ...(isExternal && { external: true }),
      model,
    };
  }

  dispose(scope?: DisposeScope): void {
    this.predictor.dispose(scope);
  }

  /** The session disposes its members if the fit fails. */
  private trackedBy({ members }: FitSession): this {
    members.add(this);
    return this;
  }

  /** A member's own `engine` and `threads` options take precedence over the ensemble's. */
  private memberRequest({ engine, preferred, threads, signal }: Request): Request {
    const own = isOwnEstimator(this.estimator) ? this.estimator.options : undefined;
    return {
      engine,
      signal,
      threads: own?.threads ?? threads,
      preferred: own && own.engine !== 'auto' ? own.engine : preferred,
    };
  }
}

/** Predicts during a fit, then frees what the member cached on a device, in case the fit fails. */
export async function valuesDuringFit(
  member: Pick<Predictor, 'predict' | 'dispose'>,
  x: Matrix,
  { options, signal }: FitSession,
): Promise<Matrix> {
  try {
    return await member.predict(x, { preferred: options.engine, threads: options.threads, signal });
  } finally {
    member.dispose('caches');
  }
}
