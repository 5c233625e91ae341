// Reads parts and summaries of a tensor that is given to `fit`, straight from its buffer. Stock ops would
// not do: some flush denormals, and none can read a tensor that is larger than a binding.
import * as tf from '@tensorflow/tfjs-core';
import { MAX_FEATURES, MAX_ROWS } from '../../core/limits.js';
import { spans } from '../../core/math.js';
import type { DeviceMatrix } from '../../data/device-values.js';
import { downloadMatrix } from '../../data/matrix.js';
import type { Subset } from '../../data/rows.js';
import type { Matrix } from '../../data/types.js';
import { Buffers } from './buffers.js';
import { CheckedQueue } from './checked-queue.js';
import { Gpu } from './gpu.js';
import { type FeedContext, PieceFeed } from './piece-feed.js';
import { COUNT_SLOTS, countValues, gatherCells, Tally } from './shaders/pieces.js';

/** The most cells in one readback. */
const CELLS_PER_READ = 2 ** 23;
/** A column's hash table, and the word that says whether it overflowed. */
const COUNT_WORDS = COUNT_SLOTS * Tally.words + 1;

/** tfjs's record of where a tensor's data is. */
interface TensorMap {
  has(id: object): boolean;
  get(id: object): { resource?: object | null; dtype: tf.DataType };
}

/** Lists a hash table's values and their counts, in order of first appearance. */
function decodeCounts(table: Uint32Array): Map<number, number> {
  const { key, count, firstRow } = Tally.at;
  const used = spans(table.length, Tally.words).flatMap(([at]) => (table[at + key] ? at : []));
  used.sort((a, b) => table[b + firstRow] - table[a + firstRow]);
  const values = new Float32Array(Uint32Array.from(used, (at) => ~table[at + key]).buffer);
  return new Map(used.map((at, index) => [values[index], table[at + count]]));
}

class TensorMatrix implements DeviceMatrix {
  readonly shape: Matrix['shape'];
  private readonly gpu = Gpu.active();
  private readonly tensor: tf.Tensor;

  constructor(x: tf.Tensor) {
    // A clone shares the buffer, and keeps it if the caller disposes or reassigns `x` during the fit.
    this.tensor = tf.clone(x);
    this.shape = [x.shape[0], x.shape[1] ?? 0];
  }

  buffer(): GPUBuffer {
    const buffer = this.gpu.bufferOf(this.tensor);
    this.gpu.flushTensors();
    return buffer;
  }

  async read(subset: Subset, signal?: AbortSignal): Promise<Matrix> {
    if (!subset.rows && !subset.columns) return downloadMatrix(this.tensor);
    const rows = subset.rows?.length ?? this.shape[0];
    const width = subset.columns?.length ?? this.shape[1];
    const words = new Uint32Array(rows * width);
    const rowsPerRead = Math.min(Math.floor(CELLS_PER_READ / width), rows);
    await this.withFeed(subset, signal, async (feed, { gpu, queue, buffers }) => {
      const buffer = await gpu.watch(() => buffers.create('cells', 4 * rowsPerRead * width));
      for (const [start, end] of spans(rows, rowsPerRead)) {
        await feed.run(gatherCells, [buffer], start, end);
        const [cells] = await queue.read([{ buffer, start: 0, length: (end - start) * width }]);
        words.set(cells, start * width);
      }
    });
    return { data: new Float32Array(words.buffer), shape: [rows, width] };
  }

  async countValues(
    subset: Subset & { readonly columns: readonly number[] },
    signal?: AbortSignal,
  ): Promise<(Map<number, number> | undefined)[]> {
    const { columns } = subset;
    if (this.shape[0] <= COUNT_WORDS) return columns.map(() => undefined);
    const tables = await this.withFeed(subset, signal, async (feed, { gpu, queue, buffers }) => {
      const length = COUNT_WORDS;
      const buffer = await gpu.watch(() => buffers.create('counts', 4 * length * columns.length));
      await feed.run(countValues, [buffer], 0, subset.rows?.length ?? this.shape[0]);
      return queue.read(columns.map((_, index) => ({ buffer, start: index * length, length })));
    });
    return tables.map((table) => (table.at(-1) ? undefined : decodeCounts(table.subarray(0, -1))));
  }

  dispose(): void {
    this.tensor.dispose();
  }

  private async withFeed<Result>(
    subset: Subset,
    signal: AbortSignal | undefined,
    use: (feed: PieceFeed, context: FeedContext) => Promise<Result>,
  ): Promise<Result> {
    const { gpu } = this;
    const buffers = new Buffers(gpu);
    const context = { gpu, queue: new CheckedQueue(gpu, buffers), buffers, signal };
    try {
      return await use(new PieceFeed(context, this, subset), context);
    } finally {
      buffers.dispose();
    }
  }
}

/**
 * Opens a float32 table that is in a buffer of the active backend. For any other tensor it returns
 * undefined, and the host's reader takes it or reports what is wrong with it.
 */
export function openTensor(x: tf.Tensor): DeviceMatrix | undefined {
  const [rows, width = 0] = x.shape;
  const isTable = x.rank === 2 && x.size > 0 && rows <= MAX_ROWS && width <= MAX_FEATURES;
  const tensors: TensorMap = Reflect.get(tf.backend(), 'tensorMap');
  if (!isTable || x.isDisposed || x.dtype !== 'float32' || !tensors.has(x.dataId)) return undefined;
  // tfjs uploads a tensor only on its first use, and a cast to float32 leaves integers in the buffer.
  const { resource, dtype } = tensors.get(x.dataId);
  return resource && dtype === 'float32' ? new TensorMatrix(x) : undefined;
}
