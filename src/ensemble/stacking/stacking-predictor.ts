import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError } from '../../core/errors.js';
import { joinColumns } from '../../data/subset.js';
import type { Feature, Matrix } from '../../data/types.js';
import { readChoice, readRecord, type Saved } from '../../format/values.js';
import type { ReadContext } from '../algorithm.js';
import type { Estimator } from '../estimator.js';
import { Member } from '../members/member.js';
import { predictEach, readMembers } from '../members/voting-predictor.js';
import {
  type DisposeScope,
  type Prediction,
  type Predictor,
  type Request,
  refuseLeaves,
} from '../predictor.js';

/** What the final estimator sees. */
interface Wiring {
  /** Whether the original features follow the members' outputs. */
  readonly passthrough: boolean;
  /** Whether probabilities are given as ln(p + `PROBABILITY_FLOOR`). */
  readonly logarithms: boolean;
}

/** A forest's probability of 0 means only that none of its trees voted so. */
const PROBABILITY_FLOOR = 1e-3;

/** Each member's outputs in turn, then any original features. */
export function finalFeatures(
  members: number,
  width: number,
  original: readonly Feature[],
  { passthrough }: Wiring,
): Feature[] {
  let prefix = 'estimator';
  while (original.some(({ name }) => name.startsWith(prefix))) prefix = `_${prefix}`;
  const outputs = Array.from({ length: members * width }, (_, column): Feature => {
    return { name: `${prefix}${Math.floor(column / width)}_${column % width}`, type: 'number' };
  });
  return passthrough ? [...outputs, ...original] : outputs;
}

export function finalInput(
  parts: readonly Matrix[],
  x: Matrix,
  { passthrough, logarithms }: Wiring,
): Matrix {
  const outputs = parts.map(({ data, shape }) => ({
    shape,
    data: logarithms ? data.map((p) => Math.log(p + PROBABILITY_FLOOR)) : data,
  }));
  return joinColumns(passthrough ? [...outputs, x] : outputs);
}

/** Predicts by a final estimator on its members' outputs. */
export class StackingPredictor implements Predictor {
  readonly trees = [];
  readonly width: number;
  readonly estimators: readonly Estimator[];
  readonly finalEstimator: Estimator;
  private readonly members: readonly Member[];
  private readonly final: Member;
  private readonly wiring: Wiring;

  static read(json: unknown, context: ReadContext): StackingPredictor {
    const saved = readRecord(json, 'model');
    const { width } = context.outputs;
    const members = readMembers(saved.members, context);
    const [passthrough, logarithms] = ['passthrough', 'logarithms'].map((name) =>
      readChoice(saved[name], `model.${name}`, [false, true]),
    );
    const wiring = { passthrough, logarithms };
    const features = finalFeatures(members.length, width, context.features, wiring);
    return new StackingPredictor(
      members,
      Member.read(saved.final, 'final', { ...context, features }),
      width,
      wiring,
    );
  }

  constructor(members: readonly Member[], final: Member, width: number, wiring: Wiring) {
    this.members = members;
    this.final = final;
    this.width = width;
    this.wiring = wiring;
    this.estimators = members.map(({ estimator }) => estimator);
    this.finalEstimator = final.estimator;
  }

  async predict(x: Matrix, request: Request): Promise<Prediction> {
    check(request);
    const parts = await predictEach(this.members, x, request);
    const { data, shape } = await this.final.predict(finalInput(parts, x, this.wiring), request);
    return { ...parts[0], data, shape };
  }

  predictSync(x: Matrix, request: Request): Matrix {
    check(request);
    const parts = this.members.map((member) => member.predictSync(x, request));
    return this.final.predictSync(finalInput(parts, x, this.wiring), request);
  }

  predictTensor(x: tf.Tensor2D, request: Request): tf.Tensor2D {
    check(request);
    if (x.shape[0] === 0) return tf.zeros([0, this.width]);
    const values = tf.concat(
      this.members.map((member) => tf.tidy(() => member.predictTensor(x, request))),
      1,
    );
    const outputs = this.wiring.logarithms
      ? tf.log(tf.add<tf.Tensor2D>(values, PROBABILITY_FLOOR))
      : values;
    return this.final.predictTensor(
      this.wiring.passthrough ? tf.concat([outputs, x], 1) : outputs,
      request,
    );
  }

  write(): Saved {
    return {
      ...this.wiring,
      members: this.members.map((member) => member.write()),
      final: this.final.write(),
    };
  }

  dispose(scope?: DisposeScope): void {
    for (const member of [...this.members, this.final]) member.dispose(scope);
  }
}

function check(request: Request): void {
  refuseLeaves(request);
  if (request.iterations === undefined) return;
  throw new EnsembleError(
    'INVALID_OPTION',
    'Option iterations does not apply to a stack, which has no rounds.',
  );
}
