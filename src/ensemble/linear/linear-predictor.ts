import * as tf from '@tensorflow/tfjs-core';
import { positive } from '../../core/options.js';
import { isSparse } from '../../data/sparse.js';
import type { Matrix } from '../../data/types.js';
import { activeBackend } from '../../engine/backend.js';
import { checkBackendIsSound } from '../../engine/device-health.js';
import { HOST_ENGINE } from '../../engine/select.js';
import { checkLinkSuits, readLink } from '../../format/forest.js';
import { readArray, readNumbers, readRecord, type Saved } from '../../format/values.js';
import { LINKS, type LinkName } from '../../loss/link.js';
import type { ReadContext } from '../algorithm.js';
import {
  engineFor,
  type Prediction,
  type Predictor,
  type Request,
  refuseLeaves,
  roundsFor,
} from '../predictor.js';
import { type Design, inputCount, sumAtZero, visitInputs } from './design.js';
import { rawTensor } from './raw-tensor.js';

interface LinearModel {
  readonly design: Design;
  /** [outputs][inputs + 1], the intercept last. */
  readonly coefficients: readonly (readonly number[])[];
  readonly link: LinkName;
}

/** Predicts link(Xβ), where X is the design matrix of the rows. */
export class LinearPredictor implements Predictor {
  readonly trees = [];
  readonly takesSparse = true;
  /** [outputs] the raw output of a row of zeros and missing categories. */
  readonly rawAtZero: readonly number[];
  readonly width: number;
  readonly model: LinearModel;

  static read(json: unknown, { features, outputs }: ReadContext): LinearPredictor {
    const saved = readRecord(json, 'model');
    const parts = readRecord(saved.design, 'model.design');
    const part = (
      name: keyof Design,
      expected?: string,
      accepts?: (value: number, feature: number) => boolean,
    ): number[] =>
      readNumbers(parts[name], `model.design.${name}`, features.length, expected, accepts);
    const design = {
      levels: part(
        'levels',
        "at most the feature's categories",
        (count, feature) =>
          Number.isInteger(count) &&
          count >= 0 &&
          count <= (features[feature].categories?.length ?? 0),
      ),
      means: part('means'),
      deviations: part('deviations', positive.expects, positive.accepts),
      lows: part('lows'),
      highs: part('highs'),
    };
    const coefficients = Array.from(
      readArray(saved.coefficients, 'model.coefficients'),
      (row, output) => readNumbers(row, `model.coefficients[${output}]`, inputCount(design) + 1),
    );
    const link = readLink(saved.link, 'model.link', coefficients.length);
    checkLinkSuits(link, outputs, false);
    return new LinearPredictor({ design, coefficients, link });
  }

  constructor(model: LinearModel) {
    this.model = model;
    this.rawAtZero = model.coefficients.map(
      (own) => own[own.length - 1] + sumAtZero(model.design, own),
    );
    this.width = LINKS[model.link].width(model.coefficients.length);
  }

  /**
   * Runs on the CPU whatever the engine: sending host rows to a device costs more than the product.
   */
  async predict(x: Matrix, request: Request): Promise<Prediction> {
    // The engine is not used, but naming one that is unavailable must still throw.
    engineFor(request, { kind: 'predict', size: 0, sparse: isSparse(x) });
    return { ...this.predictSync(x, request), engine: HOST_ENGINE, backend: activeBackend() };
  }

  predictSync(x: Matrix, request: Request): Matrix {
    checkRequest(request);
    const { design, coefficients, link } = this.model;
    const [rows, width] = [x.shape[0], coefficients.length];
    const data = new Float64Array(rows * width);
    for (let row = 0; row < rows; row++) {
      const add = (input: number, value: number): void => {
        for (let k = 0; k < width; k++) data[row * width + k] += value * coefficients[k][input];
      };
      visitInputs(design, x, row, add);
      if (isSparse(x)) for (let k = 0; k < width; k++) data[row * width + k] += this.rawAtZero[k];
      else add(coefficients[0].length - 1, 1);
    }
    const raw: Matrix = { data, shape: [rows, width] };
    return request.output === 'raw' ? raw : LINKS[link].apply(raw);
  }

  predictTensor(x: tf.Tensor2D, request: Request): tf.Tensor2D {
    checkRequest(request);
    checkBackendIsSound();
    const { coefficients, link } = this.model;
    if (x.shape[0] === 0)
      return tf.zeros([0, request.output === 'raw' ? coefficients.length : this.width]);
    const raw = rawTensor(this.model, x);
    return request.output === 'raw' ? raw : LINKS[link].applyTensor(raw);
  }

  write(): Saved {
    return JSON.parse(JSON.stringify(this.model));
  }

  dispose(): void {}
}

/** A linear model has no leaves, and counts as one round. */
function checkRequest(request: Request): void {
  refuseLeaves(request);
  roundsFor(request, 1);
}
