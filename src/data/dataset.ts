import { invalidData } from '../core/errors.js';
import type { BinnedTable } from './bins.js';
import { Encoder } from './encoder.js';
import { downloadMatrix, isTensor } from './matrix.js';
import { filterRows, inputRow, type RowSelection } from './rows.js';
import { inferFeatures, type SchemaOptions } from './schema.js';
import { openSource } from './source.js';
import { type ClassTarget, readClasses, readQueries } from './targets.js';
import type { Matrix } from './types.js';
import { openValues, type Values } from './values.js';
import { type ClassWeight, classFactors, normalizeWeights, readWeights } from './weights.js';

/** Checked training data. Rows of weight 0 are gone. */
export interface Dataset<Target> {
  readonly encoder: Encoder;
  readonly rows: number;
  /** Coded. In a subset it is copied out on first use, and trees never use it. */
  readonly x: Matrix;
  /** Set if it was read from a stream. Reading `x` then throws, here and in its subsets. */
  readonly table?: BinnedTable;
  readonly target: Target;
  /** [rows], mean 1; undefined when all are equal. */
  readonly weights?: Float32Array;
  /** Where its rows are among the `inputRows` that `fit` was given. */
  readonly kept: RowSelection;
  readonly inputRows: number;
  /** What this is a subset of, whose bins it shares. */
  readonly origin?: Subset & { readonly data: Dataset<unknown> };
}

/** Undefined stands for all. */
export interface Subset {
  readonly rows?: Int32Array;
  readonly columns?: readonly number[];
}

export interface RawDataset {
  readonly x: unknown;
  readonly y: unknown;
  readonly sampleWeight?: unknown;
  readonly group?: unknown;
  readonly signal?: AbortSignal;
}

/** Throws if a fit cannot succeed, before its features are copied. */
export type Admit<Target> = (rows: number, features: number, target: Target) => Promise<void>;

export function weighted(weights: Float64Array): RowSelection {
  const rows = filterRows({ count: weights.length }, (row) => weights[row] > 0);
  if (rows.count > 0) return rows;
  throw invalidData('Every row has weight 0.');
}

function weighClasses(weights: Float64Array, y: Values, classWeight: ClassWeight): void {
  const rows = weighted(weights);
  const target: ClassTarget = readClasses(y, rows);
  const factors = classFactors(classWeight, target, rows, weights, y);
  for (let position = 0; position < rows.count; position++) {
    weights[inputRow(rows, position)] *= factors[target.labels[position]];
  }
}

export interface RowValues {
  readonly y: Values;
  readonly sampleWeight?: Values;
  readonly group?: Values;
}

/** All of a dataset but its features. */
export function readRows<Target>(
  { y, sampleWeight, group }: RowValues,
  classWeight: ClassWeight | undefined,
  readTarget: (y: Values, rows: RowSelection) => Target,
): Omit<Dataset<Target>, 'encoder' | 'x'> {
  let weights = sampleWeight && readWeights(sampleWeight);
  if (classWeight) {
    weights ??= new Float64Array(y.rows).fill(1);
    weighClasses(weights, y, classWeight);
  }
  // Dropped before anything reads them, rows of weight 0 cannot shape classes, types or bins.
  const kept = weights ? weighted(weights) : { count: y.rows };
  const queries = group && readQueries(group, kept);
  return {
    rows: kept.count,
    kept,
    inputRows: y.rows,
    target: { ...readTarget(y, kept), ...(queries && { queries }) },
    weights: weights && normalizeWeights(weights, kept),
  };
}

export async function readDataset<Target>(
  { x, y, sampleWeight, group, signal }: RawDataset,
  options: SchemaOptions & { readonly classWeight?: ClassWeight },
  readTarget: (y: Values, rows: RowSelection) => Target,
  known?: Encoder,
  admit?: Admit<Target>,
): Promise<Dataset<Target>> {
  const source = openSource(isTensor(x) ? await downloadMatrix(x) : x);
  if (source.rows === 0) throw invalidData('x has no rows.');
  const optional = async (given: unknown, name: string): Promise<Values | undefined> =>
    given === undefined ? undefined : openValues(given, name, source.rows);
  const values = {
    y: await openValues(y, 'y', source.rows),
    sampleWeight: await optional(sampleWeight, 'sampleWeight'),
    group: await optional(group, 'group'),
  };
  const rest = readRows(values, options.classWeight, readTarget);
  const encoder = known ?? new Encoder(await inferFeatures(source, rest.kept, options, signal));
  await admit?.(rest.rows, encoder.features.length, rest.target);
  return { ...rest, encoder, x: await encoder.encode(source, { signal }, rest.kept) };
}
