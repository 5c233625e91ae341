import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError, show } from '../../core/errors.js';
import { isRecord } from '../../core/options.js';
import type { Dataset } from '../../data/dataset.js';
import { isList, isMatrix, toRows } from '../../data/matrix.js';
import { subsetMatrix, subsetTarget, targetMatrix } from '../../data/subset.js';
import { type AnyTarget, isClassTarget } from '../../data/targets.js';
import type { Label, Matrix } from '../../data/types.js';
import { activeBackend } from '../../engine/backend.js';
import { FORMAT, type Outputs } from '../../format/model.js';
import type { Saved } from '../../format/values.js';
import { type Estimator, memberFormats } from '../estimator.js';
import type { DisposeScope, Prediction, Predictor } from '../predictor.js';

/** Other members read the same rows, and this one may scale them in place. */
const copy = ({ data, shape }: Matrix): Matrix => ({ data: data.slice(), shape });

export function targetToArray(target: AnyTarget): Label[] | number[][] {
  if (isClassTarget(target)) return Array.from(target.labels, (label) => target.classes[label]);
  if (!target.multiOutput) return Array.from(target.columns[0]);
  return toRows(targetMatrix(target));
}

/**
 * Fits a user's own estimator, and returns the classes that it saw. It may know nothing of weights,
 * so a bootstrap's `counts` are spelled out as repeated rows.
 */
export async function fitExternal(
  estimator: Estimator,
  data: Dataset<AnyTarget>,
  counts?: ArrayLike<number>,
  signal?: AbortSignal,
): Promise<readonly Label[] | undefined> {
  const rows =
    counts &&
    Int32Array.from(Array.from(counts).flatMap((count, row) => new Array<number>(count).fill(row)));
  const target = subsetTarget(data.target, rows);
  const { weights } = data;
  const sampleWeight = weights && rows ? Float32Array.from(rows, (row) => weights[row]) : weights;
  await estimator.fit(copy(subsetMatrix(data.x, { rows })), targetToArray(target), {
    sampleWeight: sampleWeight?.slice(),
    signal,
  });
  if (!isClassTarget(target)) return undefined;
  const seen = new Set(target.labels);
  return target.classes.filter((_, label) => seen.has(label));
}

/** A user's own fitted estimator, with its columns put in the order of the ensemble's classes. */
export class ExternalPredictor implements Predictor {
  readonly trees = [];
  readonly width: number;
  private readonly estimator: Estimator;
  private readonly name: string;
  private readonly classes?: readonly Label[];
  /** Where each of its columns belongs. */
  private readonly places: number[];

  constructor(estimator: Estimator, name: string, outputs: Outputs, seen?: readonly Label[]) {
    const { classes, width } = outputs;
    this.estimator = estimator;
    this.name = name;
    this.width = width;
    this.classes = classes && (estimator.classes ?? seen ?? classes);
    this.places =
      this.classes?.map((label) => classes?.indexOf(label) ?? -1) ??
      Array.from({ length: width }, (_, column) => column);
    const stranger = this.places.indexOf(-1);
    if (stranger >= 0)
      throw this.fault(`has class ${show(this.classes?.[stranger])}, which y does not`);
  }

  async predict(x: Matrix): Promise<Prediction> {
    return {
      ...this.align(await this.estimator.predictMatrix(copy(x)), x.shape[0]),
      engine: 'custom',
      backend: activeBackend(),
    };
  }

  predictSync(x: Matrix): Matrix {
    const { estimator, classes } = this;
    const rows = classes ? estimator.predictProbaSync?.(copy(x)) : estimator.predictSync?.(copy(x));
    // A classifier that gives only labels is sure of them.
    const sure = (label: unknown): number[] => classes?.map((each) => Number(each === label)) ?? [];
    const values =
      rows ?? Array.from(estimator.predictSync?.(copy(x)) ?? this.lacks('predictSync'), sure);
    const data = Float64Array.from(
      Array.from<unknown>(values).flatMap((row) => (isList(row) ? Array.from(row) : row)),
      Number,
    );
    return this.align(
      {
        data,
        shape: [values.length, values.length ? data.length / values.length : this.places.length],
      },
      x.shape[0],
    );
  }

  predictTensor(x: tf.Tensor2D): tf.Tensor2D {
    const values = this.estimator.predictTensor?.(x) ?? this.lacks('predictTensor');
    this.checkShape(values.shape, x.shape[0]);
    const padded = tf.concat([values, tf.zeros<tf.Rank.R2>([x.shape[0], 1])], 1);
    const sources = new Int32Array(this.width).fill(this.places.length);
    for (const [column, place] of this.places.entries()) sources[place] = column;
    return tf.gather(padded, sources, 1);
  }

  write(): Saved {
    const json = this.estimator.toJSON?.() ?? this.lacks('toJSON');
    if (isRecord(json) && (json.format === FORMAT || memberFormats.has(json.format)))
      return json as Saved;
    throw this.fault(
      "cannot be saved: its toJSON must return one of this library's models, or nothing could load it",
    );
  }

  dispose(scope?: DisposeScope): void {
    if (scope !== 'caches') this.estimator.dispose?.();
  }

  private align(values: unknown, rows: number): Matrix {
    if (!isMatrix(values, `The prediction of ${this.name}`))
      throw this.fault(`predicted ${show(values)}, not a Matrix`);
    this.checkShape(values.shape, rows);
    const { places, width } = this;
    const data = new Float64Array(rows * width);
    for (let i = 0; i < values.data.length; i++) {
      const row = Math.floor(i / places.length);
      if (!Number.isFinite(values.data[i]))
        throw this.fault(`predicted ${values.data[i]} for row ${row}`);
      data[row * width + places[i % places.length]] = values.data[i];
    }
    return { data, shape: [rows, width] };
  }

  private checkShape(shape: readonly number[], rows: number): void {
    if (shape.join() === [rows, this.places.length].join()) return;
    throw this.fault(`predicted shape [${shape.join(', ')}], not [${rows}, ${this.places.length}]`);
  }

  private lacks(method: string): never {
    throw this.fault(`has no ${method}`);
  }

  private fault(text: string): EnsembleError {
    return new EnsembleError(
      'INVALID_OPTION',
      `Member ${this.name} (${this.estimator.constructor?.name}) ${text}.`,
    );
  }
}
