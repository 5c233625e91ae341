import { Encoder } from './encoder.js';
import { downloadMatrix, isTensor } from './matrix.js';
import { NewCategories } from './new-categories.js';
import type { RowSelection } from './rows.js';
import { inferFeatures, type SchemaOptions } from './schema.js';
import { denseSource, openSource, type Source } from './source.js';
import { isSparse } from './sparse.js';
import { subsetMatrix } from './subset.js';
import type { Matrix } from './types.js';

interface CachedEncoding {
  readonly options: SchemaOptions;
  readonly encoder: Encoder;
  x?: Matrix;
}

/**
 * Whether the cached encoding is the one that `wanted` would give. `maxBins` matters only because a
 * feature with more categories than bins orders them by frequency.
 */
function canReuse({ options, encoder }: CachedEncoding, wanted: SchemaOptions): boolean {
  return (
    JSON.stringify(options.categoricalFeatures) === JSON.stringify(wanted.categoricalFeatures) &&
    options.derive === wanted.derive &&
    options.keepsSparse === wanted.keepsSparse &&
    encoder.features.every(
      ({ categories = [] }) =>
        categories.length > options.maxBins === categories.length > wanted.maxBins,
    )
  );
}

/** A caller's x, with a cache of its latest encoding, which the fits of a parameter search share. */
export class InputTable {
  readonly source: Source;
  private latest?: CachedEncoding;

  static async open(x: unknown): Promise<InputTable> {
    if (x instanceof InputTable) return x;
    return new InputTable(openSource(isTensor(x) ? await downloadMatrix(x) : x));
  }

  private constructor(source: Source) {
    this.source = source;
  }

  get rows(): number {
    return this.source.rows;
  }

  async inferEncoder(
    rows: RowSelection,
    options: SchemaOptions,
    signal?: AbortSignal,
  ): Promise<Encoder> {
    if (!rows.indices && this.latest && canReuse(this.latest, options)) return this.latest.encoder;
    const features = await inferFeatures(
      options.keepsSparse ? this.source : denseSource(this.source),
      rows,
      options,
      signal,
    );
    const encoder = new Encoder(features, this.source.origin?.reading);
    this.latest = rows.indices ? undefined : { options, encoder };
    return encoder;
  }

  /** Returns `known`, with any categories that these rows add. */
  extendEncoder(known: Encoder, rows: RowSelection): Encoder {
    const added = new NewCategories(known);
    added.add(this.source, rows);
    return added.encoder;
  }

  async encode(
    encoder: Encoder,
    rows: RowSelection,
    signal?: AbortSignal,
    keepsSparse?: boolean,
  ): Promise<Matrix> {
    const cache: Pick<CachedEncoding, 'x'> = this.latest?.encoder === encoder ? this.latest : {};
    cache.x ??= await encoder.encode(this.source, { signal, keepsSparse }, rows);
    return isSparse(cache.x) ? subsetMatrix(cache.x, { rows: rows.indices }) : cache.x;
  }
}
