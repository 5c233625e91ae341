// Training features that stay in a tensor's buffer on the GPU. The host reads only the parts that it needs.
import { EnsembleError } from '../core/errors.js';
import { Encoder } from './encoder.js';
import { nestSubset, type Subset } from './rows.js';
import { openSource } from './source.js';
import type { Feature, Matrix } from './types.js';

/** A caller's float32 tensor, which is kept alive until `dispose`. */
export interface DeviceMatrix {
  readonly shape: Matrix['shape'];
  /** Returns its buffer, once the ops that fill it have been submitted. */
  buffer(): GPUBuffer;
  read(subset: Subset, signal?: AbortSignal): Promise<Matrix>;
  /**
   * Counts each column's values, NaN excepted, in order of first appearance. A column's entry is
   * undefined if it has too many distinct values, or so few rows that reading it costs less.
   */
  countValues(
    subset: Subset & { readonly columns: readonly number[] },
    signal?: AbortSignal,
  ): Promise<(Map<number, number> | undefined)[]>;
  dispose(): void;
}

/** Some rows and columns of a `DeviceMatrix`. On the device a category is its value, and not its code. */
export class DeviceValues {
  readonly matrix: DeviceMatrix;
  /** The features of the selected columns. */
  readonly features: readonly Feature[];
  readonly subset: Subset;
  readonly shape: Matrix['shape'];
  /** The coded values, once `download` has read them. */
  downloaded?: Matrix;

  constructor(matrix: DeviceMatrix, features: readonly Feature[], subset: Subset) {
    this.matrix = matrix;
    this.features = features;
    this.subset = subset;
    this.shape = [subset.rows?.length ?? matrix.shape[0], features.length];
  }

  select(subset: Subset): DeviceValues {
    const features = subset.columns?.map((column) => this.features[column]) ?? this.features;
    return new DeviceValues(this.matrix, features, nestSubset(this.subset, subset));
  }

  async download(signal?: AbortSignal): Promise<Matrix> {
    if (this.downloaded) return this.downloaded;
    const source = openSource(await this.matrix.read(this.subset, signal));
    this.downloaded = await new Encoder(this.features).encode(source, { signal });
    return this.downloaded;
  }
}

/** A dataset's features, on the host or on the device. */
export type FeatureValues = Matrix | DeviceValues;

export async function downloadValues(x: FeatureValues, signal?: AbortSignal): Promise<Matrix> {
  return x instanceof DeviceValues ? x.download(signal) : x;
}

/** Throws if the values are on the device and have not been downloaded. */
export function hostValues(x: FeatureValues): Matrix {
  const matrix = x instanceof DeviceValues ? x.downloaded : x;
  if (matrix) return matrix;
  throw new EnsembleError('ENGINE_FAILED', 'The values of x have not been read from the device.');
}
