import type { FileHandle } from 'node:fs/promises';
import { invalidData, show } from '../core/errors.js';
import { arrowCells, isArrowScalar, isArrowText, timeUnitOf } from '../data/arrow.js';
import type { ArrowVector } from '../data/types.js';
import type { ReadContext } from './context.js';
import type { TableFile } from './file.js';
import { chooseFields, chunksOf, noteIndex } from './typed-columns.js';
import type { Chunk } from './types.js';
import { unreadable } from './unreadable.js';

/** Loads apache-arrow with LZ4 and zstd decoders, which it lacks. Feather files default to LZ4. */
async function loadArrow(): Promise<typeof import('apache-arrow')> {
  const [arrow, lz4, { decompressZstd }] = await Promise.all([
    import('apache-arrow'),
    import('compress-utils/lz4/decompress'),
    import('hyparquet-compressors'),
  ]);
  await lz4.preload();
  const { compressionRegistry: codecs, CompressionType } = arrow;
  const decoders = [
    [CompressionType.LZ4_FRAME, (bytes: Uint8Array) => lz4.decompressSync(bytes)],
    // The result is copied, since its offset may not be aligned for a wider typed array.
    [CompressionType.ZSTD, (bytes: Uint8Array) => decompressZstd(bytes).slice()],
  ] as const;
  for (const [type, decode] of decoders) {
    if (!codecs.get(type)?.decode) codecs.set(type, { ...codecs.get(type), decode });
  }
  return arrow;
}

/** Gives the file the shape of Node's `FileHandle`, from which apache-arrow reads only what it needs. */
function asHandle({ size, slice }: TableFile): FileHandle {
  const handle = {
    fd: 0,
    stat: async () => ({ size }),
    async read(buffer: Uint8Array, offset: number, length: number, position: number) {
      const bytes = new Uint8Array(await slice(position, position + length));
      buffer.set(bytes, offset);
      return { buffer, bytesRead: bytes.length };
    },
    close: async () => {},
  };
  return handle as unknown as FileHandle;
}

/** Reads the Arrow IPC file or stream format, holding one record batch in memory at a time. */
export async function* readArrow(context: ReadContext): AsyncGenerator<Chunk> {
  const { file } = context;
  if (new TextDecoder().decode(await file.slice(0, 4)) === 'FEA1')
    throw invalidData('This is Feather version 1, which is not read. Write it again as version 2.');
  const { RecordBatchReader } = await loadArrow();
  try {
    const reader = await (await RecordBatchReader.from(asHandle(file))).open();
    if (!reader.schema) throw new Error('it has no schema.');
    const fields = reader.schema.fields.map(({ name, type }) => {
      return {
        name,
        isScalar: isArrowScalar(type),
        isText: isArrowText(type),
        timeUnit: timeUnitOf(type),
      };
    });
    const chosen = chooseFields(fields, context);
    const names = chosen.map((index) => fields[index].name);
    noteIndex(reader.schema.metadata.get('pandas'), context);
    let bytes = 0;
    for await (const batch of reader) {
      yield* chunksOf(names, batch.numRows, (column, start, end) => {
        const vector = batch.getChildAt(chosen[column])?.slice(start, end) as ArrowVector;
        return arrowCells(vector, `Column ${show(names[column])}`);
      });
      // The decoded size overestimates the progress through a compressed file.
      bytes += batch.data.byteLength;
      context.onProgress(Math.min(bytes / file.size, 1));
    }
  } catch (error) {
    throw unreadable(error, 'Arrow');
  }
}
