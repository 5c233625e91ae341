// A fitted model with something learned on other rows: a calibration, a threshold, or a conformal margin.
import type { Tensor2D } from '@tensorflow/tfjs-core';
import { EnsembleError } from '../../core/errors.js';
import type { AnyTarget } from '../../data/targets.js';
import type { Matrix } from '../../data/types.js';
import {
  invalidModel,
  readArray,
  readNumbers,
  readRecord,
  type Saved,
} from '../../format/values.js';
import type { Algorithm } from '../algorithm.js';
import { Member } from '../members/member.js';
import { COMMON_DEFAULTS, COMMON_RULES, type SessionOptions } from '../options.js';
import {
  type DisposeScope,
  type Part,
  type Prediction,
  type Predictor,
  type Request,
  refuseLeaves,
} from '../predictor.js';
import { type Calibration, calibrated, calibratedTensor, readCalibration } from './calibration.js';

export type Learned = {
  calibration?: Calibration;
  threshold?: number;
  coverage?: number;
  margin?: number;
};

export class WrapperPredictor implements Predictor {
  readonly trees = [];
  readonly width: number;
  readonly takesSparse?: boolean;
  readonly parts: readonly Part[];

  constructor(
    readonly member: Member,
    readonly learned: Learned,
  ) {
    this.width = member.predictor.width;
    this.takesSparse = member.predictor.takesSparse;
    this.parts = [member];
  }

  /** Turns the inner model's values into this one's. */
  adjust(values: Matrix): Matrix {
    const { calibration } = this.learned;
    return calibration ? calibrated(values, calibration) : values;
  }

  async predict(x: Matrix, request: Request): Promise<Prediction> {
    const values = await this.member.predict(x, checked(request));
    return { ...values, ...this.adjust(values) };
  }

  predictSync(x: Matrix, request: Request): Matrix {
    return this.adjust(this.member.predictSync(x, checked(request)));
  }

  predictTensor(x: Tensor2D, request: Request): Tensor2D {
    const { calibration } = this.learned;
    const values = this.member.predictTensor(x, checked(request));
    return calibration && x.shape[0] > 0 ? calibratedTensor(values, calibration) : values;
  }

  write(): Saved {
    return { ...JSON.parse(JSON.stringify(this.learned)), members: [this.member.write()] };
  }

  dispose(scope?: DisposeScope): void {
    this.member.dispose(scope);
  }
}

function checked(request: Request): Request {
  refuseLeaves(request);
  if (request.iterations === undefined) return request;
  throw new EnsembleError(
    'INVALID_OPTION',
    'Option iterations would undo what was learned on all of the rounds.',
  );
}

/** `maker` is the function that makes such a model, and `fields` are what it learns. */
export function wrapperAlgorithm(
  name: string,
  maker: string,
  fields: readonly (keyof Learned)[],
): Algorithm<SessionOptions, AnyTarget> {
  return {
    name,
    rules: COMMON_RULES,
    defaults: COMMON_DEFAULTS,
    async train() {
      throw new EnsembleError(
        'INVALID_OPTION',
        `A ${name} cannot be fitted. Fit another model, and pass it to ${maker}.`,
      );
    },
    read(json, context) {
      const saved = readRecord(json, 'model');
      const { width } = context.outputs;
      if (fields.includes('threshold') && width !== 2)
        throw invalidModel('outputs', 'two classes', width);
      const readField = (field: keyof Learned): unknown =>
        field === 'calibration'
          ? readCalibration(saved[field], width)
          : readNumbers([saved[field]], `model.${field}`, 1)[0];
      const [member] = readArray(saved.members, 'model.members', 1);
      return new WrapperPredictor(
        Member.read(member, 'members[0]', context),
        Object.fromEntries(fields.map((field) => [field, readField(field)])),
      );
    },
  };
}
