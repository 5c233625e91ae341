// Passes a matrix through WebAssembly memory a chunk at a time, since it may not fit there whole.
import { spans } from '../../core/math.js';
import type { Matrix } from '../../data/types.js';
import type { KernelName } from './generated.js';
import type { Job, Workspace } from './workspace.js';

/** A chunk's input and output should still be in a cache when the kernel reads them. */
const BYTES_PER_CHUNK = 2 ** 21;
/** Chunks of very wide rows grow up to this size, so that every thread has work. */
const MAX_BYTES_PER_CHUNK = 2 ** 26;

/** The fields that every job over rows has. */
interface Chunk {
  readonly x: number;
  readonly isFloat64: number;
  readonly rows: number;
  readonly features: number;
  readonly out: number;
  readonly rowsPerTask: number;
}

export interface RowKernel {
  readonly name: KernelName;
  readonly rowsPerTask: number;
  /** Writes the kernel's arguments for one chunk, and returns their address. */
  writeJob(chunk: Chunk): number;
}

/** Yields a job per chunk. Two buffers alternate, so that the copying overlaps the workers' computing. */
export function* rowJobs(
  { heap, threads }: Workspace,
  { name, rowsPerTask, writeJob }: RowKernel,
  { data, shape: [rows, features] }: Matrix,
  result: ArrayBufferView,
): Generator<Job> {
  const rowBytes = features * data.BYTES_PER_ELEMENT;
  const outBytes = result.byteLength / rows;
  const tasks = Math.max(BYTES_PER_CHUNK / (rowsPerTask * (rowBytes + outBytes)), 4 * threads);
  const maxRows = Math.ceil(MAX_BYTES_PER_CHUNK / (rowBytes + outBytes));
  const rowsPerChunk = Math.min(Math.ceil(tasks) * rowsPerTask, maxRows, rows);
  const chunks = spans(rows, rowsPerChunk);
  const buffers = chunks.slice(0, 2).map(() => ({
    x: heap.allocate(rowsPerChunk * rowBytes),
    out: heap.allocate(rowsPerChunk * outBytes),
  }));
  const bytes = new Uint8Array(result.buffer, result.byteOffset, result.byteLength);
  const send = (index: number): void => {
    if (!chunks[index]) return;
    const [start, end] = chunks[index];
    heap.write(buffers[index % 2].x, data.subarray(start * features, end * features));
  };
  const collect = (index: number): void => {
    if (!chunks[index]) return;
    const [start, end] = chunks[index];
    const { out } = buffers[index % 2];
    bytes.set(heap.u8.subarray(out, out + (end - start) * outBytes), start * outBytes);
  };

  send(0);
  const isFloat64 = Number(data.BYTES_PER_ELEMENT === 8);
  for (const [index, [start, end]] of chunks.entries()) {
    const chunk = { ...buffers[index % 2], isFloat64, rows: end - start, features, rowsPerTask };
    const copy = (): void => {
      collect(index - 1);
      send(index + 1);
    };
    yield [name, writeJob(chunk), Math.ceil(chunk.rows / rowsPerTask), copy];
  }
  collect(chunks.length - 1);
}
