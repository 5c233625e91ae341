import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError } from '../../core/errors.js';
import { asGiven } from '../../data/derived.js';
import { joinColumns } from '../../data/subset.js';
import type { Feature, Matrix } from '../../data/types.js';
import { readChoice, readRecord, type Saved } from '../../format/values.js';
import type { ReadContext } from '../algorithm.js';
import type { Estimator } from '../estimator.js';
import { Member } from '../members/member.js';
import { predictEach, readMembers } from '../members/voting-predictor.js';
import {
  type DisposeScope,
  type Part,
  type Prediction,
  type Predictor,
  type Request,
  refuseLeaves,
} from '../predictor.js';
import { isOwnEstimator } from '../registry.js';

/** How the members' outputs become meta-features, which are the final estimator's input. */
interface MetaLayout {
  /** Whether the original features follow the members' outputs. */
  readonly passthrough: boolean;
  /** Whether probabilities are given as ln(p + `PROBABILITY_FLOOR`). */
  readonly logarithms: boolean;
}

/** Keeps ln p finite. A forest's probability of 0 means only that no tree voted for the class. */
export const PROBABILITY_FLOOR = 1e-3;

/** The final estimator's schema: each member's outputs in turn, then any original features. */
export function metaFeatures(
  members: number,
  width: number,
  original: readonly Feature[],
  { passthrough }: MetaLayout,
): Feature[] {
  let prefix = 'estimator';
  while (original.some(({ name }) => name.startsWith(prefix))) prefix = `_${prefix}`;
  const outputs = Array.from({ length: members * width }, (_, column): Feature => {
    return { name: `${prefix}${Math.floor(column / width)}_${column % width}`, type: 'number' };
  });
  return passthrough ? [...outputs, ...original.map(asGiven)] : outputs;
}

/** The final estimator's input, in the columns of `metaFeatures`. `parts` has a matrix per member. */
export function metaInput(
  parts: readonly Matrix[],
  x: Matrix,
  { passthrough, logarithms }: MetaLayout,
): Matrix {
  const outputs = parts.map(({ data, shape }) => ({
    shape,
    data: logarithms ? data.map((p) => Math.log(p + PROBABILITY_FLOOR)) : data,
  }));
  return joinColumns(passthrough ? [...outputs, x] : outputs);
}

/** Predicts by running a final estimator on its members' outputs. */
export class StackingPredictor implements Predictor {
  readonly trees = [];
  readonly width: number;
  readonly estimators: readonly Estimator[];
  readonly finalEstimator: Estimator;
  readonly members: readonly Member[];
  readonly final: Member;
  readonly layout: MetaLayout;

  static read(json: unknown, context: ReadContext): StackingPredictor {
    const saved = readRecord(json, 'model');
    const { width } = context.outputs;
    const members = readMembers(saved.members, context);
    const [passthrough, logarithms] = ['passthrough', 'logarithms'].map((name) =>
      readChoice(saved[name], `model.${name}`, [false, true]),
    );
    const layout = { passthrough, logarithms };
    const features = metaFeatures(members.length, width, context.features, layout);
    return new StackingPredictor(
      members,
      Member.read(saved.final, 'final', { ...context, features }),
      width,
      layout,
    );
  }

  constructor(members: readonly Member[], final: Member, width: number, layout: MetaLayout) {
    this.members = members;
    this.final = final;
    this.width = width;
    this.layout = layout;
    this.estimators = members.map(({ estimator }) => estimator);
    this.finalEstimator = final.estimator;
  }

  /** The final estimator's features are the members' outputs, and then any that pass through. */
  get parts(): readonly Part[] {
    const { members, width, final } = this;
    const count = isOwnEstimator(final.estimator)
      ? final.estimator.fitted.encoder.features.length
      : 0;
    const columns = Array.from({ length: count }, (_, column) => column - members.length * width);
    return [...members, { predictor: final.predictor, columns }];
  }

  async predict(x: Matrix, request: Request): Promise<Prediction> {
    checkRequest(request);
    const parts = await predictEach(this.members, x, request);
    const { data, shape } = await this.final.predict(metaInput(parts, x, this.layout), request);
    return { ...parts[0], data, shape };
  }

  predictSync(x: Matrix, request: Request): Matrix {
    checkRequest(request);
    const parts = this.members.map((member) => member.predictSync(x, request));
    return this.final.predictSync(metaInput(parts, x, this.layout), request);
  }

  predictTensor(x: tf.Tensor2D, request: Request): tf.Tensor2D {
    checkRequest(request);
    if (x.shape[0] === 0) return tf.zeros([0, this.width]);
    const values = tf.concat(
      this.members.map((member) => tf.tidy(() => member.predictTensor(x, request))),
      1,
    );
    const outputs = this.layout.logarithms
      ? tf.log(tf.add<tf.Tensor2D>(values, PROBABILITY_FLOOR))
      : values;
    return this.final.predictTensor(
      this.layout.passthrough ? tf.concat([outputs, x], 1) : outputs,
      request,
    );
  }

  write(): Saved {
    return {
      ...this.layout,
      members: this.members.map((member) => member.write()),
      final: this.final.write(),
    };
  }

  dispose(scope?: DisposeScope): void {
    for (const member of [...this.members, this.final]) member.dispose(scope);
  }
}

function checkRequest(request: Request): void {
  refuseLeaves(request);
  if (request.iterations === undefined) return;
  throw new EnsembleError(
    'INVALID_OPTION',
    'Option iterations does not apply to a stack, which has no rounds.',
  );
}
