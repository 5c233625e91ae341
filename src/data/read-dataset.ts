// Reads the arguments of `fit` into a `Dataset`.

import { invalidData } from '../core/errors.js';
import { Dataset, type TargetRows } from './dataset.js';
import { DeviceTable } from './device-table.js';
import type { Encoder } from './encoder.js';
import { InputTable } from './input-table.js';
import { readTimes } from './row-context.js';
import { inputRow, type RowSelection, weightedRows } from './rows.js';
import type { SchemaOptions } from './schema.js';
import { NO_TARGET, type NumericTarget, readClasses, readNumbers, readQueries } from './targets.js';
import { openValues, type Values } from './values.js';
import { type ClassWeight, classFactors, normalizeWeights, readWeights } from './weights.js';

export interface RawDataset {
  readonly x: unknown;
  readonly y: unknown;
  readonly sampleWeight?: unknown;
  readonly group?: unknown;
  readonly time?: unknown;
  readonly offset?: unknown;
  readonly signal?: AbortSignal;
}

/** Throws if a fit cannot succeed. It is called before the features are copied. */
export type Precheck<Target> = (rows: number, features: number, target: Target) => Promise<void>;

/** Multiplies each row's weight, in place, by the weight of its class. */
function applyClassWeight(weights: Float64Array, y: Values, classWeight: ClassWeight): void {
  const rows = weightedRows(weights);
  const target = readClasses(y, rows);
  const factors = classFactors(classWeight, target, rows, weights, y);
  for (let position = 0; position < rows.count; position++) {
    weights[inputRow(rows, position)] *= factors[target.labels[position]];
  }
}

export interface RowValues {
  readonly y: Values;
  readonly sampleWeight?: Values;
  readonly group?: Values;
  readonly time?: Values;
  readonly offset?: Values;
}

/** Reads the targets and weights, and drops the rows of weight 0. */
export function readTargetRows<Target>(
  { y, sampleWeight, group, time, offset }: RowValues,
  classWeight: ClassWeight | undefined,
  readTarget: (y: Values, rows: RowSelection) => Target,
): TargetRows<Target> {
  let weights = sampleWeight && readWeights(sampleWeight);
  if (classWeight) {
    weights ??= new Float64Array(y.rows).fill(1);
    applyClassWeight(weights, y, classWeight);
  }
  // Rows of weight 0 are dropped first, so that they cannot affect the classes, types or bins.
  const kept = weights ? weightedRows(weights) : { count: y.rows };
  const target = readTarget(y, kept);
  const groups = group && readQueries(group, kept);
  const context = {
    ...(groups && { groups }),
    ...(groups && (target as NumericTarget).isRelevance && { queries: groups }),
    ...(time && { times: readTimes(time, kept) }),
    ...(offset && { offsets: readNumbers(offset, kept).columns }),
  };
  return {
    rows: kept.count,
    kept,
    inputRows: y.rows,
    target: { ...target, ...context },
    weights: weights && normalizeWeights(weights, kept),
  };
}

/** Reads the features, targets and weights. A `known` encoder is used instead of an inferred one,
 * and under `learnsCategories` gains any new categories. */
export async function readDataset<Target>(
  { x, y, sampleWeight, group, time, offset, signal }: RawDataset,
  options: SchemaOptions & {
    readonly classWeight?: ClassWeight;
    readonly learnsCategories?: boolean;
  },
  readTarget: (y: Values, rows: RowSelection) => Target,
  known?: Encoder,
  precheck?: Precheck<Target>,
): Promise<Dataset<Target>> {
  const table = x instanceof DeviceTable ? x : await InputTable.open(x);
  if (table.rows === 0) throw invalidData('x has no rows.');
  const optional = async (given: unknown, name: string): Promise<Values | undefined> =>
    given === undefined ? undefined : openValues(given, name, table.rows);
  const values = {
    y: await openValues(y === NO_TARGET ? new Uint8Array(table.rows) : y, 'y', table.rows),
    sampleWeight: await optional(sampleWeight, 'sampleWeight'),
    group: await optional(group, 'group'),
    time: await optional(time, 'time'),
    offset: await optional(offset, 'offset'),
  };
  const targets = readTargetRows(values, options.classWeight, readTarget);
  const extended =
    known && options.learnsCategories && table instanceof InputTable
      ? table.extendEncoder(known, targets.kept)
      : known;
  const encoder = extended ?? (await table.inferEncoder(targets.kept, options, signal));
  const isKeptSparse = options.keepsSparse && table instanceof InputTable && table.source.sparse;
  if (!isKeptSparse) await precheck?.(targets.rows, encoder.features.length, targets.target);
  return Dataset.of(targets, encoder, {
    x: await table.encode(encoder, targets.kept, signal, options.keepsSparse),
  });
}
