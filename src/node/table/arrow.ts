import { open } from 'node:fs/promises';
import { show } from '../../core/errors.js';
import { arrowCells, isArrowScalar, isArrowText } from '../../data/arrow.js';
import type { ArrowVector } from '../../data/types.js';
import { unreadable } from './faults.js';
import { chooseFields, chunksOf } from './typed-columns.js';
import type { Chunk, Reading } from './types.js';

/** apache-arrow leaves the codecs to its caller, and Feather files are LZ4 unless told otherwise. */
async function loadArrow(): Promise<typeof import('apache-arrow')> {
  const [arrow, { default: lz4 }, { decompressZstd }] = await Promise.all([
    import('apache-arrow'),
    import('lz4js'),
    import('hyparquet-compressors'),
  ]);
  const { compressionRegistry: codecs, CompressionType } = arrow;
  const decoders = [
    [CompressionType.LZ4_FRAME, (bytes: Uint8Array) => lz4.decompress(bytes)],
    // A copy, since the result may start at an offset that no wider array can.
    [CompressionType.ZSTD, (bytes: Uint8Array) => decompressZstd(bytes).slice()],
  ] as const;
  for (const [type, decode] of decoders) {
    if (!codecs.get(type)?.decode) codecs.set(type, { ...codecs.get(type), decode });
  }
  return arrow;
}

/** The IPC file or stream format. Holds one record batch at a time. */
export async function* readArrow(reading: Reading): AsyncGenerator<Chunk> {
  const { RecordBatchReader } = await loadArrow();
  const file = await open(reading.path);
  try {
    const reader = await (await RecordBatchReader.from(file)).open();
    if (!reader.schema) throw new Error('it has no schema.');
    const fields = reader.schema.fields.map(({ name, type }) => {
      return { name, isScalar: isArrowScalar(type), isText: isArrowText(type) };
    });
    const chosen = chooseFields(fields, reading);
    const names = chosen.map((index) => fields[index].name);
    const { size } = await file.stat();
    let bytes = 0;
    for await (const batch of reader) {
      yield* chunksOf(names, batch.numRows, (column, start, end) => {
        const vector = batch.getChildAt(chosen[column])?.slice(start, end) as ArrowVector;
        return arrowCells(vector, `Column ${show(names[column])}`);
      });
      // An overestimate if the file is compressed.
      bytes += batch.data.byteLength;
      reading.onProgress(Math.min(bytes / size, 1));
    }
  } catch (error) {
    throw unreadable(error, 'Arrow');
  } finally {
    await file.close();
  }
}
