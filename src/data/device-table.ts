import { spans } from '../core/math.js';
import { type DeviceMatrix, DeviceValues } from './device-values.js';
import { Encoder } from './encoder.js';
import type { RowSelection } from './rows.js';
import { categoryFeature, countCategories, findColumns, type SchemaOptions } from './schema.js';
import type { Feature, Label } from './types.js';

/** Categories are counted in this many columns at a time, which bounds the memory for it. */
const COLUMNS_PER_PASS = 32;

/** What `InputTable` is to host input, for a tensor that stays on the device. */
export class DeviceTable {
  readonly rows: number;
  private readonly matrix: DeviceMatrix;

  constructor(matrix: DeviceMatrix) {
    this.matrix = matrix;
    this.rows = matrix.shape[0];
  }

  async inferEncoder(
    rows: RowSelection,
    options: SchemaOptions,
    signal?: AbortSignal,
  ): Promise<Encoder> {
    const { categoricalFeatures = [] } = options;
    const names = Array.from({ length: this.matrix.shape[1] }, (_, column) => `f${column}`);
    const features = names.map((name): Feature => ({ name, type: 'number' }));
    const marked = [...findColumns('categoricalFeatures', names, categoricalFeatures)];
    marked.sort((a, b) => a - b);
    for (const span of spans(marked.length, COLUMNS_PER_PASS)) {
      const columns = marked.slice(...span);
      for await (const [column, counts] of this.countColumns(columns, names, rows, signal))
        features[column] = categoryFeature(names[column], counts, options, rows.count);
    }
    return new Encoder(features);
  }

  async encode({ features }: Encoder, rows: RowSelection): Promise<DeviceValues> {
    return new DeviceValues(this.matrix, features, { rows: rows.indices });
  }

  /** Yields each column's categories. The columns that the device does not count are read back. */
  private async *countColumns(
    columns: readonly number[],
    names: readonly string[],
    rows: RowSelection,
    signal?: AbortSignal,
  ): AsyncIterable<[column: number, counts: Map<Label, number>]> {
    const counted = await this.matrix.countValues({ rows: rows.indices, columns }, signal);
    const rest = columns.filter((_, index) => !counted[index]);
    const cells = rest.length > 0 ? (await this.matrix.read({ columns: rest }, signal)).data : [];
    for (const [index, column] of columns.entries()) {
      const at = rest.indexOf(column);
      const read = (row: number): number => cells[row * rest.length + at];
      yield [
        column,
        counted[index] ?? (await countCategories(names[column], { read }, rows, signal)),
      ];
    }
  }
}
