import type { Cluster } from '../core/cluster.js';
import { EnsembleError } from '../core/errors.js';
import { joinArrays } from '../core/gather.js';
import {
  type BinnedTable,
  decodeBins,
  denseBins,
  type HostTable,
  viewTable,
} from './binned-table.js';
import { binningKey, rowStride } from './bins.js';
import { asGiven } from './derived.js';
import { DeviceValues, downloadValues, type FeatureValues, hostValues } from './device-values.js';
import { Encoder } from './encoder.js';
import { nestSubset, type RowSelection, type Subset, weightedRows } from './rows.js';
import { isSparse } from './sparse.js';
import { subsetMatrix, subsetTarget } from './subset.js';
import { type AnyTarget, isClassTarget } from './targets.js';
import type { Matrix } from './types.js';
import { type ClassWeight, classFactors, normalizeWeights } from './weights.js';

/** The part of a dataset that is not its features. */
export interface TargetRows<Target> {
  readonly rows: number;
  readonly target: Target;
  /** [rows] row weights, with a mean of 1. Undefined when all are equal. */
  readonly weights?: Float32Array;
  /** These rows' positions among the `inputRows` rows of `fit`'s input or, in a view, of its parent. */
  readonly kept: RowSelection;
  readonly inputRows: number;
}

/** The features: their coded values or, from a stream, only their bins. */
type Cells = { readonly x: FeatureValues } | Streamed;

interface Streamed {
  readonly table: HostTable;
  /** By feature, [rows] the codes of a category feature that has more categories than bins. -1 is missing. */
  readonly codes?: ReadonlyMap<number, Int32Array>;
}

/** The rows from which bin edges are computed. */
export interface BinningInput {
  readonly encoder: Encoder;
  readonly x: FeatureValues;
  readonly weights?: Float32Array;
}

/** What a dataset shares with its views. `tables` holds what `binned` has made. */
type Storage = (BinningInput & { readonly tables: Map<string, BinnedTable> }) | Streamed;

export function valuesNotKept(): EnsembleError {
  return new EnsembleError(
    'INVALID_OPTION',
    'fitDataset keeps only the bin of each value, which is enough for trees. Linear models, ' +
      "isolation forests, estimators of your own and stacking's passthrough need fit(x, y).",
  );
}

/**
 * Prepared training data: the schema, the coded values and their bins, with checked targets and no
 * rows of weight 0. A view of some rows or columns shares the schema, the bin edges and the bins.
 */
export class Dataset<Target> implements TargetRows<Target> {
  readonly encoder: Encoder;
  readonly rows: number;
  readonly target: Target;
  readonly weights?: Float32Array;
  readonly kept: RowSelection;
  readonly inputRows: number;
  private readonly storage: Storage;
  private readonly subset: Subset;
  private values?: Matrix;

  static of<Target>(rows: TargetRows<Target>, encoder: Encoder, cells: Cells): Dataset<Target> {
    const { weights } = rows;
    const storage = 'x' in cells ? { ...cells, encoder, weights, tables: new Map() } : cells;
    return new Dataset(rows, encoder, storage, {});
  }

  private constructor(
    rows: TargetRows<Target>,
    encoder: Encoder,
    storage: Storage,
    subset: Subset,
  ) {
    this.encoder = encoder;
    this.rows = rows.rows;
    this.target = rows.target;
    this.weights = rows.weights;
    this.kept = rows.kept;
    this.inputRows = rows.inputRows;
    this.storage = storage;
    this.subset = subset;
  }

  get isStreamed(): boolean {
    return 'table' in this.storage;
  }

  /** A stream's bins. */
  get streamedTable(): HostTable | undefined {
    return 'table' in this.storage ? viewTable(this.storage.table, this.subset) : undefined;
  }

  /** Set if the bins are shared out among ranks. Every rank has all the targets and weights. */
  get cluster(): Cluster | undefined {
    return 'table' in this.storage ? this.storage.table.share?.cluster : undefined;
  }

  get isOnDevice(): boolean {
    return 'x' in this.storage && this.storage.x instanceof DeviceValues;
  }

  get isSparse(): boolean {
    return 'x' in this.storage && isSparse(this.storage.x);
  }

  /** Returns a category feature's code in each row, or -1 where it is missing. Call `download` first. */
  codesOf(feature: number): Int32Array {
    return joinArrays(this.cluster, this.ownCodes(feature));
  }

  private ownCodes(feature: number): Int32Array {
    const { storage, streamedTable } = this;
    const subset = streamedTable ? (streamedTable.view ?? {}) : this.subset;
    const column = subset.columns?.[feature] ?? feature;
    const count = this.encoder.features[feature].categories?.length ?? 0;
    const [values, stride, first, offset] = this.cellsOf(storage, column);
    const codes = new Int32Array(streamedTable?.rows ?? this.rows);
    for (let row = 0; row < codes.length; row++) {
      const code = values[(subset.rows ? subset.rows[row] : row) * stride + first] - offset;
      codes[row] = code >>> 0 === code && code < count ? code : -1;
    }
    return codes;
  }

  /** Where a stored column's codes are. Row r's is `values[r · stride + first] − offset`. */
  private cellsOf(
    storage: Storage,
    column: number,
  ): [values: ArrayLike<number>, stride: number, first: number, offset: number] {
    if ('x' in storage) return [hostValues(storage.x).data, storage.x.shape[1], column, 0];
    const codes = storage.codes?.get(column);
    return codes ? [codes, 1, 0, 0] : [storage.table.bins, storage.table.stride, column, 1];
  }

  /** Reads the values to the host if they are on a device. `x` and `rowsForTrees` need that first. */
  async download(signal?: AbortSignal): Promise<void> {
    if ('x' in this.storage) await downloadValues(this.storage.x, signal);
  }

  /** The coded values, which trees never need. A view copies them on first use, and a stream throws. */
  get x(): Matrix {
    if ('table' in this.storage) throw valuesNotKept();
    this.values ??= subsetMatrix(hostValues(this.storage.x), this.subset);
    return this.values;
  }

  /**
   * Returns the table for an engine. `bin` runs on the whole dataset, once for each `binningKey` and
   * value of `binsValues`, and views share its result. A stream has only its one table of bins.
   */
  async binned(
    options: Parameters<typeof binningKey>[1] & { readonly binsValues?: boolean },
    bin: (whole: BinningInput) => Promise<BinnedTable>,
  ): Promise<BinnedTable> {
    const { storage, subset } = this;
    if ('table' in storage) return viewTable(storage.table, subset);
    const key = `${binningKey(storage.x.shape[0], options)}/${options.binsValues ? 'values' : 'bins'}`;
    const table = storage.tables.get(key) ?? (await bin(storage));
    storage.tables.set(key, table);
    return viewTable(table, subset);
  }

  /**
   * Coded rows that reach the same leaves as these rows do, in any tree that splits at the bin edges. On a
   * cluster, it gives only those that this rank holds.
   */
  rowsForTrees(rows: Int32Array): Matrix {
    const { storage } = this;
    const subset = nestSubset(this.subset, { rows });
    if ('x' in storage) return subsetMatrix(hostValues(storage.x), subset);
    const table = viewTable(storage.table, subset);
    const x = decodeBins(table);
    // Statistics tell apart the categories that share the last bin.
    for (let feature = 0; feature < x.shape[1]; feature++) {
      const codes = storage.codes?.get(subset.columns?.[feature] ?? feature);
      for (let row = 0; codes && row < table.rows; row++) {
        const code = codes[table.view?.rows?.[row] ?? row];
        x.data[row * x.shape[1] + feature] = code < 0 ? NaN : code;
      }
    }
    return x;
  }

  /** A view of the rows that have a weight above 0 in `weights`, and of some columns. */
  view<T extends AnyTarget>(
    this: Dataset<T>,
    weights?: Float64Array,
    columns?: readonly number[],
  ): Dataset<T> {
    const kept = weights ? weightedRows(weights) : { count: this.rows };
    const rows = {
      rows: kept.count,
      target: subsetTarget(this.target, kept.indices),
      weights: weights ? normalizeWeights(weights, kept) : this.weights,
      kept,
      inputRows: this.rows,
    };
    const { features } = this.encoder;
    const encoder = columns
      ? new Encoder(columns.map((column) => asGiven(features[column])))
      : this.encoder;
    return new Dataset(
      rows,
      encoder,
      this.storage,
      nestSubset(this.subset, { rows: kept.indices, columns }),
    );
  }

  /**
   * Copies a view into an independent dataset. Unless streamed, it gets bin edges from its own
   * rows.
   */
  detach(): Dataset<Target> {
    if ('x' in this.storage) {
      const whole = this.storage.x;
      const x = whole instanceof DeviceValues ? whole.select(this.subset) : this.x;
      return Dataset.of(this, this.encoder, { x });
    }
    const view = viewTable(this.storage.table, this.subset);
    const { rows, features, share } = view;
    const table = {
      rows,
      features,
      share,
      bins: denseBins(view),
      stride: rowStride(features.length),
    };
    const kept = this.storage.codes;
    const wide = [...features.keys()].filter((feature) =>
      kept?.has(this.subset.columns?.[feature] ?? feature),
    );
    const codes = new Map(wide.map((feature) => [feature, this.ownCodes(feature)]));
    return Dataset.of(this, this.encoder, { table, codes });
  }

  /** Returns a weight for every row, to be changed and passed to `view`. */
  copyWeights(): Float64Array {
    return this.weights ? Float64Array.from(this.weights) : new Float64Array(this.rows).fill(1);
  }
}

export function withClassWeight(
  data: Dataset<AnyTarget>,
  classWeight?: ClassWeight,
): Dataset<AnyTarget> {
  const { target } = data;
  if (!classWeight || !isClassTarget(target)) return data;
  const weights = data.copyWeights();
  const factors = classFactors(classWeight, target, { count: data.rows }, weights);
  return data.view(weights.map((weight, row) => weight * factors[target.labels[row]]));
}
