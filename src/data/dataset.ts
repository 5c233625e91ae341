import { EnsembleError } from '../core/errors.js';
import { Encoder } from './encoder.js';
import { downloadMatrix, isTensor } from './matrix.js';
import { filterRows, inputRow, type RowSelection } from './rows.js';
import { inferFeatures, type SchemaOptions } from './schema.js';
import { openSource } from './source.js';
import { type ClassTarget, openValues, readClasses, readQueries, type Values } from './targets.js';
import type { Matrix } from './types.js';
import { type ClassWeight, classFactors, normalizeWeights, readWeights } from './weights.js';

/** Checked training data. Rows of weight 0 are gone. */
export interface Dataset<Target> {
  readonly encoder: Encoder;
  readonly rows: number;
  /** Coded. In a subset it is copied out on first use, and trees never use it. */
  readonly x: Matrix;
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

export function weighted(weights: Float64Array): RowSelection {
  const rows = filterRows({ count: weights.length }, (row) => weights[row] > 0);
  if (rows.count > 0) return rows;
  throw new EnsembleError('INVALID_DATA', 'Every row has weight 0.');
}

function weighClasses(weights: Float64Array, y: Values, classWeight: ClassWeight): void {
  const rows = weighted(weights);
  const target: ClassTarget = readClasses(y, rows);
  const factors = classFactors(classWeight, target, rows, weights, y);
  for (let position = 0; position < rows.count; position++) {
    weights[inputRow(rows, position)] *= factors[target.labels[position]];
  }
}

export async function readDataset<Target>(
  { x, y, sampleWeight, group, signal }: RawDataset,
  options: SchemaOptions & { readonly classWeight?: ClassWeight },
  readTarget: (y: Values, rows: RowSelection) => Target,
  known?: Encoder,
): Promise<Dataset<Target>> {
  const source = openSource(isTensor(x) ? await downloadMatrix(x) : x);
  if (source.rows === 0) throw new EnsembleError('INVALID_DATA', 'x has no rows.');
  const values = await openValues(y, 'y', source.rows);

  let weights: Float64Array | undefined;
  if (sampleWeight !== undefined) {
    weights = readWeights(await openValues(sampleWeight, 'sampleWeight', source.rows));
  }
  if (options.classWeight) {
    weights ??= new Float64Array(source.rows).fill(1);
    weighClasses(weights, values, options.classWeight);
  }
  // Dropped before anything reads them, rows of weight 0 cannot shape classes, types or bins.
  const rows = weights ? weighted(weights) : { count: source.rows };

  const queries =
    group === undefined
      ? undefined
      : readQueries(await openValues(group, 'group', source.rows), rows);
  const target = { ...readTarget(values, rows), ...(queries && { queries }) };
  const encoder = known ?? new Encoder(await inferFeatures(source, rows, options, signal));
  return {
    encoder,
    rows: rows.count,
    kept: rows,
    inputRows: source.rows,
    x: await encoder.encode(source, { signal }, rows),
    target,
    weights: weights && normalizeWeights(weights, rows),
  };
}
