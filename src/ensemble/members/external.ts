// Fits and predicts with an external estimator: one that the user wrote, and whose output is checked.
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

/** An external estimator gets a copy, since it may change in place the rows that other members read. */
const copy = ({ data, shape }: Matrix): Matrix => ({ data: data.slice(), shape });

/** Turns a target back into the y that a user would pass: labels, numbers or rows of numbers. */
export function targetToArray(target: AnyTarget): Label[] | number[][] {
  if (isClassTarget(target)) return Array.from(target.labels, (label) => target.classes[label]);
  if (!target.multiOutput) return Array.from(target.columns[0]);
  return toRows(targetMatrix(target));
}

/**
 * Fits an external estimator, and returns the classes in its sample. It may ignore `sampleWeight`,
 * so a bootstrap's `counts` become repeated rows.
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

/** A fitted external estimator, with its columns put in the order of the ensemble's classes. */
export class ExternalPredictor implements Predictor {
  readonly trees = [];
  readonly width: number;
  private readonly estimator: Estimator;
  private readonly name: string;
  private readonly classes?: readonly Label[];
  /** For each of the estimator's output columns, the ensemble's column that it fills. */
  private readonly columnMap: number[];

  constructor(estimator: Estimator, name: string, outputs: Outputs, seen?: readonly Label[]) {
    const { classes, width } = outputs;
    this.estimator = estimator;
    this.name = name;
    this.width = width;
    this.classes = classes && (estimator.classes ?? seen ?? classes);
    this.columnMap =
      this.classes?.map((label) => classes?.indexOf(label) ?? -1) ??
      Array.from({ length: width }, (_, column) => column);
    const unknownClass = this.columnMap.indexOf(-1);
    if (unknownClass >= 0)
      throw this.error(`has class ${show(this.classes?.[unknownClass])}, which y does not`);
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
    // A classifier that gives only labels has probability 1 for the label that it predicts.
    const oneHot = (label: unknown): number[] =>
      classes?.map((each) => Number(each === label)) ?? [];
    const values =
      rows ??
      Array.from(estimator.predictSync?.(copy(x)) ?? this.throwMissing('predictSync'), oneHot);
    const data = Float64Array.from(
      Array.from<unknown>(values).flatMap((row) => (isList(row) ? Array.from(row) : row)),
      Number,
    );
    return this.align(
      {
        data,
        shape: [values.length, values.length ? data.length / values.length : this.columnMap.length],
      },
      x.shape[0],
    );
  }

  predictTensor(x: tf.Tensor2D): tf.Tensor2D {
    const values = this.estimator.predictTensor?.(x) ?? this.throwMissing('predictTensor');
    this.checkShape(values.shape, x.shape[0]);
    // A class that the estimator never saw reads from an extra column of zeros.
    const padded = tf.concat([values, tf.zeros<tf.Rank.R2>([x.shape[0], 1])], 1);
    const sources = new Int32Array(this.width).fill(this.columnMap.length);
    for (const [column, outputColumn] of this.columnMap.entries()) sources[outputColumn] = column;
    return tf.gather(padded, sources, 1);
  }

  write(): Saved {
    const json = this.estimator.toJSON?.() ?? this.throwMissing('toJSON');
    if (isRecord(json) && (json.format === FORMAT || memberFormats.has(json.format)))
      return json as Saved;
    throw this.error(
      "cannot be saved: its toJSON must return one of this library's models, or nothing could load it",
    );
  }

  dispose(scope?: DisposeScope): void {
    if (scope !== 'caches') this.estimator.dispose?.();
  }

  /** Checks a prediction, and moves its columns to the ensemble's. An unseen class gets 0. */
  private align(values: unknown, rows: number): Matrix {
    if (!isMatrix(values, `The prediction of ${this.name}`))
      throw this.error(`predicted ${show(values)}, not a Matrix`);
    this.checkShape(values.shape, rows);
    const { columnMap, width } = this;
    const data = new Float64Array(rows * width);
    for (let i = 0; i < values.data.length; i++) {
      const row = Math.floor(i / columnMap.length);
      if (!Number.isFinite(values.data[i]))
        throw this.error(`predicted ${values.data[i]} for row ${row}`);
      data[row * width + columnMap[i % columnMap.length]] = values.data[i];
    }
    return { data, shape: [rows, width] };
  }

  private checkShape(shape: readonly number[], rows: number): void {
    if (shape.join() === [rows, this.columnMap.length].join()) return;
    throw this.error(
      `predicted shape [${shape.join(', ')}], not [${rows}, ${this.columnMap.length}]`,
    );
  }

  private throwMissing(method: string): never {
    throw this.error(`has no ${method}`);
  }

  private error(text: string): EnsembleError {
    return new EnsembleError(
      'INVALID_OPTION',
      `Member ${this.name} (${this.estimator.constructor?.name}) ${text}.`,
    );
  }
}
