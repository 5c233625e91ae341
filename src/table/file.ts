import { EnsembleError } from '../core/errors.js';
/** A piece this small is freed with its cells in V8's young generation, so the heap stays small. */
export const PIECE_BYTES = 120 * 1024;

/** The bytes of a table, on a disk or in memory. They may be read more than once. */
export interface TableFile {
  /** Its ending gives the format. */
  readonly name: string;
  readonly size: number;
  /** Of a Parquet file that several ranks share, the row groups to read, in order. */
  readonly rowGroups?: readonly number[];
  slice(start: number, end?: number): Promise<ArrayBuffer>;
  /** Yields the bytes in order, and gunzips them if asked. It reports the fraction that it has read. */
  pieces(gunzip: boolean, onProgress: (fractionRead: number) => void): AsyncIterable<Uint8Array>;
}

export function fileOfBlob(blob: Blob, name: string): TableFile {
  const { size } = blob;
  const slice: TableFile['slice'] = (start, end) => blob.slice(start, end).arrayBuffer();
  return {
    name,
    size,
    slice,
    async *pieces(gunzip, onProgress) {
      let read = 0;
      const bytes = new ReadableStream<Uint8Array<ArrayBuffer>>({
        async pull(controller) {
          if (read === size) return controller.close();
          const piece = new Uint8Array(await slice(read, read + PIECE_BYTES));
          read += piece.length;
          controller.enqueue(piece);
        },
      });
      const stream = gunzip ? bytes.pipeThrough(new DecompressionStream('gzip')) : bytes;
      // Safari cannot iterate over a stream.
      const reader = stream.getReader();
      for (let next = await reader.read(); !next.done; next = await reader.read()) {
        yield next.value;
        onProgress(read / size);
      }
    },
  };
}

/** A file with not even a header. Alone it is an error, and among other files it has no rows. */
export class EmptyFile extends EnsembleError {
  constructor() {
    super('INVALID_DATA', 'The file is empty.');
  }
}
