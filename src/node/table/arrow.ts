import { open } from 'node:fs/promises';
import { show } from '../../core/errors.js';
import { arrowCells, isArrowScalar, isArrowText } from '../../data/arrow.js';
import type { ArrowVector } from '../../data/types.js';
import { chooseFields, chunksOf } from './typed-columns.js';
import type { Chunk, ReadContext } from './types.js';
import { unreadable } from './unreadable.js';

/** Loads apache-arrow with LZ4 and zstd decoders, which it lacks. Feather files default to LZ4. */
async function loadArrow(): Promise<typeof import('apache-arrow')> {
  const [arrow, { default: lz4 }, { decompressZstd }] = await Promise.all([
    import('apache-arrow'),
    import('lz4js'),
    import('hyparquet-compressors'),
  ]);
  const { compressionRegistry: codecs, CompressionType } = arrow;
  const decoders = [
    [CompressionType.LZ4_FRAME, (bytes: Uint8Array) => lz4.decompress(bytes)],
    // The result is copied, since its offset may not be aligned for a wider typed array.
    [CompressionType.ZSTD, (bytes: Uint8Array) => decompressZstd(bytes).slice()],
  ] as const;
  for (const [type, decode] of decoders) {
    if (!codecs.get(type)?.decode) codecs.set(type, { ...codecs.get(type), decode });
  }
  return arrow;
}

/** Reads the Arrow IPC file or stream format, holding one record batch in memory at a time. */
export async function* readArrow(context: ReadContext): AsyncGenerator<Chunk> {
  const { RecordBatchReader } = await loadArrow();
  const file = await open(context.path);
  try {
    const reader = await (await RecordBatchReader.from(file)).open();
    if (!reader.schema) throw new Error('it has no schema.');
    const fields = reader.schema.fields.map(({ name, type }) => {
      return { name, isScalar: isArrowScalar(type), isText: isArrowText(type) };
    });
    const chosen = chooseFields(fields, context);
    const names = chosen.map((index) => fields[index].name);
    const { size } = await file.stat();
    let bytes = 0;
    for await (const batch of reader) {
      yield* chunksOf(names, batch.numRows, (column, start, end) => {
        const vector = batch.getChildAt(chosen[column])?.slice(start, end) as ArrowVector;
        return arrowCells(vector, `Column ${show(names[column])}`);
      });
      // The decoded size overestimates the progress through a compressed file.
      bytes += batch.data.byteLength;
      context.onProgress(Math.min(bytes / size, 1));
    }
  } catch (error) {
    throw unreadable(error, 'Arrow');
  } finally {
    await file.close();
  }
}
