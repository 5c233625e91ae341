// Passes a matrix through WebAssembly memory a piece at a time, since it may not fit there whole.
import { spans } from '../../core/math.js';
import type { Matrix } from '../../data/types.js';
import type { KernelName } from './generated.js';
import type { Heap } from './heap.js';

/** Input and output of a piece, which should still be in a cache when the kernel reads it. */
const BYTES_PER_PIECE = 2 ** 21;
/** Very wide rows make it larger, to give every thread work, but no larger than this. */
const MOST_BYTES_PER_PIECE = 2 ** 26;

/** The fields that every job over rows has. */
interface Piece {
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
  /** Returns the address of the piece's job. */
  writeJob(piece: Piece): number;
}

/** Yields the arguments of `ThreadPool.run` for each piece. The copying is done while workers compute. */
export function* rowJobs(
  { heap, threads }: { readonly heap: Heap; readonly threads: number },
  { name, rowsPerTask, writeJob }: RowKernel,
  { data, shape: [rows, features] }: Matrix,
  result: ArrayBufferView,
): Generator<[kernel: KernelName, job: number, tasks: number, meanwhile: () => void]> {
  const rowBytes = features * data.BYTES_PER_ELEMENT;
  const outBytes = result.byteLength / rows;
  const tasks = Math.max(BYTES_PER_PIECE / (rowsPerTask * (rowBytes + outBytes)), 4 * threads);
  const most = Math.ceil(MOST_BYTES_PER_PIECE / (rowBytes + outBytes));
  const rowsPerPiece = Math.min(Math.ceil(tasks) * rowsPerTask, most, rows);
  const pieces = spans(rows, rowsPerPiece);
  const buffers = pieces.slice(0, 2).map(() => ({
    x: heap.allocate(rowsPerPiece * rowBytes),
    out: heap.allocate(rowsPerPiece * outBytes),
  }));
  const bytes = new Uint8Array(result.buffer, result.byteOffset, result.byteLength);
  const send = (index: number): void => {
    if (!pieces[index]) return;
    const [start, end] = pieces[index];
    heap.write(buffers[index % 2].x, data.subarray(start * features, end * features));
  };
  const collect = (index: number): void => {
    if (!pieces[index]) return;
    const [start, end] = pieces[index];
    const { out } = buffers[index % 2];
    bytes.set(heap.u8.subarray(out, out + (end - start) * outBytes), start * outBytes);
  };

  send(0);
  const isFloat64 = Number(data.BYTES_PER_ELEMENT === 8);
  for (const [index, [start, end]] of pieces.entries()) {
    const piece = { ...buffers[index % 2], isFloat64, rows: end - start, features, rowsPerTask };
    const copy = (): void => {
      collect(index - 1);
      send(index + 1);
    };
    yield [name, writeJob(piece), Math.ceil(piece.rows / rowsPerTask), copy];
  }
  collect(pieces.length - 1);
}
