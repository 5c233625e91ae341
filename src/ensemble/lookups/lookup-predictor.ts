// A model that also sees numbers looked up by category, such as each category's mean target.
import * as tf from '@tensorflow/tfjs-core';
import { isCodeBelow } from '../../data/category-codes.js';
import type { CodedFeature } from '../../data/derived.js';
import { isFloat32 } from '../../data/matrix.js';
import { gatherByCode } from '../../data/tensor-codes.js';
import type { Matrix } from '../../data/types.js';
import { readFinite } from '../../format/read-tree.js';
import { invalidModel, readArray, readRecord, type Saved } from '../../format/values.js';
import type { Tree } from '../../tree/tree.js';
import type { Algorithm, ReadContext } from '../algorithm.js';
import type { DisposeScope, Part, Prediction, Predictor, Request } from '../predictor.js';

export interface Lookup {
  /** Such as `target(store)`. */
  readonly name: string;
  /** The category feature. */
  readonly feature: number;
  /**
   * A float32 number for each category, and a last one for a missing value. That also serves any
   * categories that a continued fit has added.
   */
  readonly values: Float64Array;
}

/** The features that the inner model sees: `features`, and then one for each lookup. */
export function withLookups(
  features: readonly CodedFeature[],
  lookups: readonly Lookup[],
): CodedFeature[] {
  return [
    ...features,
    ...lookups.map(
      ({ name, feature }): CodedFeature => ({
        name,
        type: 'number',
        derived: { kind: 'lookup', from: [feature] },
      }),
    ),
  ];
}

export function lookUp({ values }: Lookup, code: number): number {
  return values[isCodeBelow(code, values.length) ? code : values.length - 1];
}

/** Returns a copy of `x` with room for `more` columns after its own. */
export function widened({ data: from, shape: [rows, width] }: Matrix, more: number): Matrix {
  const data = new (isFloat32(from) ? Float32Array : Float64Array)(rows * (width + more));
  for (let row = 0; row < rows; row++)
    for (let j = 0; j < width; j++) data[row * (width + more) + j] = from[row * width + j];
  return { data, shape: [rows, width + more] };
}

export class LookupPredictor implements Predictor {
  readonly width: number;
  readonly trees: readonly Tree[];
  readonly parts: readonly Part[];

  static read(
    json: Record<string, unknown>,
    context: ReadContext,
    readInner: Algorithm<unknown, unknown>['read'],
  ): LookupPredictor {
    const lookups = readArray(json.lookups, 'model.lookups').map((item, index): Lookup => {
      const path = `model.lookups[${index}]`;
      const { name, feature, values: given } = readRecord(item, path);
      const values = readFinite(given, `${path}.values`).map(Math.fround);
      const categories = context.features[feature as number]?.categories;
      if (
        typeof feature === 'number' &&
        categories &&
        values.length > 0 &&
        values.length <= categories.length + 1
      )
        return { name: String(name), feature, values };
      throw invalidModel(path, 'a category feature, with a number for each category', item);
    });
    const features = withLookups(context.features, lookups);
    return new LookupPredictor(lookups, readInner(json.model, { ...context, features }));
  }

  constructor(
    readonly lookups: readonly Lookup[],
    readonly inner: Predictor,
  ) {
    this.width = inner.width;
    this.trees = inner.trees;
    this.parts = [{ predictor: inner }];
  }

  /** Returns the inner model's input. */
  extend(x: Matrix): Matrix {
    const wide = widened(x, this.lookups.length);
    const { data, shape } = wide;
    for (const [index, lookup] of this.lookups.entries()) {
      for (let at = 0; at < data.length; at += shape[1])
        data[at + x.shape[1] + index] = lookUp(lookup, data[at + lookup.feature]);
    }
    return wide;
  }

  predict(x: Matrix, request: Request): Promise<Prediction> {
    return this.inner.predict(this.extend(x), request);
  }

  predictSync(x: Matrix, request: Request): Matrix {
    return this.inner.predictSync(this.extend(x), request);
  }

  predictTensor(x: tf.Tensor2D, request: Request): tf.Tensor2D {
    if (x.shape[0] === 0)
      return this.inner.predictTensor(tf.zeros([0, x.shape[1] + this.lookups.length]), request);
    const columns = this.lookups.map(({ feature, values }) =>
      gatherByCode(tf.tensor2d(new Float32Array(values), [values.length, 1]), x, feature),
    );
    return this.inner.predictTensor(tf.concat([x, ...columns], 1), request);
  }

  write(): Saved {
    return { lookups: this.lookups.map((lookup) => ({ ...lookup })), model: this.inner.write() };
  }

  dispose(scope?: DisposeScope): void {
    this.inner.dispose(scope);
  }
}

/** A fitted model's parts, seen from inside any lookups. */
export interface Inside {
  readonly inner: Predictor;
  readonly lookups: readonly Lookup[];
  /** The columns that `inner` sees. */
  readonly columns: readonly CodedFeature[];
  extend(x: Matrix): Matrix;
}

export function inside(fitted: {
  predictor: Predictor;
  encoder: { features: readonly CodedFeature[] };
}): Inside {
  const { predictor, encoder } = fitted;
  if (!(predictor instanceof LookupPredictor))
    return { inner: predictor, lookups: [], columns: encoder.features, extend: (x) => x };
  const { inner, lookups } = predictor;
  return {
    inner,
    lookups,
    columns: withLookups(encoder.features, lookups),
    extend: (x) => predictor.extend(x),
  };
}
