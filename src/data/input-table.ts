import { Encoder } from './encoder.js';
import { downloadMatrix, isTensor } from './matrix.js';
import type { RowSelection } from './rows.js';
import { inferFeatures, type SchemaOptions } from './schema.js';
import { openSource, type Source } from './source.js';
import type { Matrix } from './types.js';

interface Coding {
  readonly options: SchemaOptions;
  readonly encoder: Encoder;
  x?: Matrix;
}

/** `maxBins` changes a coding only through the order of a feature that has more categories than bins. */
function codesAlike({ options, encoder }: Coding, wanted: SchemaOptions): boolean {
  return (
    JSON.stringify(options.categoricalFeatures) === JSON.stringify(wanted.categoricalFeatures) &&
    encoder.features.every(
      ({ categories = [] }) =>
        categories.length > options.maxBins === categories.length > wanted.maxBins,
    )
  );
}

/** A caller's x. It keeps its latest coding of all the rows, which the fits of a search share. */
export class InputTable {
  readonly source: Source;
  private latest?: Coding;

  static async open(x: unknown): Promise<InputTable> {
    if (x instanceof InputTable) return x;
    return new InputTable(openSource(isTensor(x) ? await downloadMatrix(x) : x));
  }

  private constructor(source: Source) {
    this.source = source;
  }

  async inferEncoder(
    rows: RowSelection,
    options: SchemaOptions,
    signal?: AbortSignal,
  ): Promise<Encoder> {
    if (!rows.indices && this.latest && codesAlike(this.latest, options))
      return this.latest.encoder;
    const encoder = new Encoder(await inferFeatures(this.source, rows, options, signal));
    this.latest = rows.indices ? undefined : { options, encoder };
    return encoder;
  }

  async encode(encoder: Encoder, rows: RowSelection, signal?: AbortSignal): Promise<Matrix> {
    const coding: Pick<Coding, 'x'> = this.latest?.encoder === encoder ? this.latest : {};
    coding.x ??= await encoder.encode(this.source, { signal }, rows);
    return coding.x;
  }
}
