// What every explanation needs: a snapshot of the model, and coded rows to predict from.

import { EnsembleError, invalidData, show } from '../core/errors.js';
import { type CodedFeature, derivedColumn, sourcesOf } from '../data/derived.js';
import { downloadMatrix, isTensor } from '../data/matrix.js';
import { openSource } from '../data/source.js';
import type { Input, Matrix } from '../data/types.js';
import { backendReady } from '../engine/backend.js';
import type { Fitted } from '../ensemble/fitted.js';
import type { PredictOptions } from '../ensemble/options.js';
import type { Request } from '../ensemble/predictor.js';
import type { AnyModel } from '../ensemble/rebuild.js';
import { isOwnEstimator } from '../ensemble/registry.js';

/** A model as it was when the call began, even if it is fitted again meanwhile. */
export interface ModelSnapshot extends Fitted {
  /** The model's name in error messages. */
  readonly name: string;
  readonly request: Request;
}

export function snapshotOf(caller: string, model: AnyModel): ModelSnapshot {
  if (!isOwnEstimator(model)) {
    throw new EnsembleError(
      'INVALID_MODEL',
      `${caller} takes a fitted model of this library; received ${show(model)}.`,
    );
  }
  const { fitted } = model;
  const { name } = model.algorithm;
  return {
    ...fitted,
    name,
    request: { preferred: model.options.engine, threads: model.options.threads },
  };
}

export async function codeRows(
  { encoder }: ModelSnapshot,
  x: Input,
  options: Pick<PredictOptions, 'absentFeatures' | 'signal'>,
): Promise<Matrix> {
  options.signal?.throwIfAborted();
  return encoder.encode(openSource(isTensor(x) ? await downloadMatrix(x) : x), options);
}

/** Returns the coded rows in a new buffer, which the caller may change between predictions. */
export async function workingCopy(
  snapshot: ModelSnapshot,
  x: Input,
  signal?: AbortSignal,
): Promise<Matrix> {
  const { data, shape } = await codeRows(snapshot, x, { signal });
  if (shape[0] === 0) throw invalidData('x has no rows.');
  const copy = { data: new Float64Array(data), shape };
  await backendReady();
  return copy;
}

export function readColumn({ data, shape: [rows, width] }: Matrix, column: number): Float64Array {
  return new Float64Array(rows).map((_, row) => data[row * width + column]);
}

export function writeColumn(
  { data, shape: [rows, width] }: Matrix,
  column: number,
  cell: (row: number) => number,
): void {
  for (let row = 0; row < rows; row++) data[row * width + column] = cell(row);
}

/** Computes again the features that derive from a given one, after its coded values have changed. */
export function rederive({ encoder }: ModelSnapshot, coded: Matrix, changed: number): void {
  const { features, given } = encoder;
  const cells = given.map(({ categories }, column) => ({
    read(row: number): unknown {
      const value = coded.data[row * features.length + column];
      return categories ? categories[value] : value;
    },
  }));
  for (const [column, { derived, categories }] of features.entries()) {
    if (!derived?.from.includes(changed)) continue;
    const { read } = derivedColumn(derived, cells);
    const codes = new Map<unknown, number>(categories?.map((label, code) => [label, code]));
    writeColumn(coded, column, (row) =>
      categories ? (codes.get(read(row)) ?? NaN) : Number(read(row)),
    );
  }
}

/** Adds each derived column's value to its sources, in equal shares, and returns the given features'. */
export function sumBack(columns: readonly CodedFeature[], values: ArrayLike<number>): number[] {
  const totals: number[] = [];
  for (const [column, { derived }] of columns.entries()) {
    if (!derived) totals.push(values[column]);
    else {
      const sources = sourcesOf(columns, column);
      for (const source of sources) totals[source] += values[column] / sources.length;
    }
  }
  return totals;
}
