// Runs a kernel of shaders/pieces.ts over a view of a table's values. The values pass through one small
// buffer, a piece for each submission, so the table may be larger than a binding or than the device.

import { clamp, indices } from '../../core/math.js';
import type { DeviceMatrix } from '../../data/device-values.js';
import { isFloat32 } from '../../data/matrix.js';
import type { Subset } from '../../data/rows.js';
import { subsetMatrix } from '../../data/subset.js';
import type { Matrix } from '../../data/types.js';
import { budgetsOf } from './budgets.js';
import type { Buffers } from './buffers.js';
import type { CheckedQueue } from './checked-queue.js';
import type { Binding, Gpu, Shader } from './gpu.js';
import { PIECE_LANES, Piece } from './shaders/pieces.js';
import { PIECE_BYTES, Throttle } from './throttle.js';

/** The most work that a kernel does for one cell, in the units of `Budgets.submissionWork`. */
const CELL_WORK = 16;

export interface FeedContext {
  readonly gpu: Gpu;
  readonly queue: CheckedQueue;
  /** Owns the feed's buffers. */
  readonly buffers: Buffers;
  readonly signal?: AbortSignal;
}

/** WebGPU implementations refuse memory that is shared, can shrink or is over 2 GB, so that is copied. */
function uploadable(cells: Matrix['data']): Matrix['data'] {
  const { buffer } = cells;
  const isPlain = buffer instanceof ArrayBuffer && !buffer.resizable && buffer.byteLength < 2 ** 31;
  return isPlain ? cells : cells.slice();
}

export class PieceFeed {
  readonly isFloat64: boolean;
  private readonly context: FeedContext;
  private readonly throttle: Throttle;
  private readonly x: Matrix | DeviceMatrix;
  private readonly view: Subset;
  private readonly columns: number;
  /**
   * Whether the host gathers the view's cells. It does so for under half of a table on the host, and
   * otherwise sends whole runs of rows, from which the kernel picks.
   */
  private readonly gathers: boolean;
  /** The cells in a row of a piece, and the most rows in one. */
  private readonly width: number;
  private readonly pieceRows: number;
  private inputs?: Record<'piece' | 'values' | 'rowList' | 'columnList', GPUBuffer>;

  constructor(context: FeedContext, x: Matrix | DeviceMatrix, view: Subset) {
    const { gpu, queue, signal } = context;
    const [rows, width] = x.shape;
    this.context = context;
    this.throttle = new Throttle(gpu, queue, signal);
    this.x = x;
    this.view = view;
    this.isFloat64 = 'data' in x && !isFloat32(x.data);
    this.columns = view.columns?.length ?? width;
    this.gathers = 'data' in x && 2 * (view.rows?.length ?? rows) * this.columns < rows * width;
    this.width = this.gathers ? this.columns : width;
    const cells = Math.min(PIECE_BYTES / this.cellBytes, budgetsOf(gpu).submissionWork / CELL_WORK);
    this.pieceRows = clamp(Math.floor(cells / this.width), 1, rows);
  }

  /**
   * Submits `shader` for the view's rows [start, end), which the kernel numbers from 0. `outputs` are its
   * own bindings. This does not wait for the device to finish.
   */
  async run(
    shader: Shader,
    outputs: readonly Binding[],
    start: number,
    end: number,
  ): Promise<void> {
    const { gpu, queue, buffers } = this.context;
    this.inputs ??= await gpu.watch(() => this.createInputs());
    const { inputs } = this;
    await gpu.watch(() => gpu.precompile(shader));
    const kernel = await gpu.watch(() => gpu.bind(shader, [...Object.values(inputs), ...outputs]));
    const listsRows = Boolean(this.view.rows) && !this.gathers;
    for (let first = start; first < end; ) {
      await this.throttle.nextPiece();
      const last = this.pieceEnd(first, end);
      const rows = last - first;
      const piece = Piece.pack({ rows, firstRow: first - start, width: this.width, listsRows });
      // The queue keeps its order, so these writes cannot disturb the previous piece's kernel.
      queue.checked(() => {
        buffers.write(inputs.piece, piece);
        this.sendValues(first, last, inputs.values, inputs.rowList);
      });
      const cells = rows * this.columns;
      const groups = Math.min(Math.ceil(cells / PIECE_LANES), budgetsOf(gpu).workgroups);
      queue.dispatch([{ ...kernel, groups, work: CELL_WORK * cells }]);
      first = last;
    }
  }

  private get cellBytes(): number {
    return this.isFloat64 ? 8 : 4;
  }

  /** In the order of the kernels' first bindings. */
  private createInputs(): NonNullable<PieceFeed['inputs']> {
    const { buffers } = this.context;
    const { view, gathers, pieceRows } = this;
    const columns =
      view.columns && !gathers ? Int32Array.from(view.columns) : indices(this.columns);
    return {
      piece: buffers.create('piece', 4 * Piece.words, GPUBufferUsage.UNIFORM),
      values: buffers.create('values', pieceRows * this.width * this.cellBytes),
      rowList: buffers.create('rowList', view.rows ? 4 * pieceRows : 4),
      columnList: buffers.upload('columnList', columns),
    };
  }

  /** Where the piece that starts at the view's row `first` ends. A view's rows ascend. */
  private pieceEnd(first: number, end: number): number {
    const { rows } = this.view;
    let last = Math.min(first + this.pieceRows, end);
    if (rows && !this.gathers) while (rows[last - 1] - rows[first] >= this.pieceRows) last--;
    return last;
  }

  private sendValues(first: number, last: number, values: GPUBuffer, rowList: GPUBuffer): void {
    const { x, view, width } = this;
    const { gpu, buffers } = this.context;
    const listed = view.rows?.subarray(first, last);
    if ('data' in x && this.gathers) {
      const rows = listed ?? indices(last - first).map((row) => first + row);
      buffers.write(values, subsetMatrix(x, { rows, columns: view.columns }).data);
      return;
    }
    const [from, to] = listed ? [listed[0], listed[listed.length - 1] + 1] : [first, last];
    if (listed)
      buffers.write(
        rowList,
        listed.map((row) => row - from),
      );
    if ('data' in x) buffers.write(values, uploadable(x.data.subarray(from * width, to * width)));
    else {
      const source = x.buffer();
      gpu.submit((encoder) =>
        encoder.copyBufferToBuffer(source, 4 * from * width, values, 0, 4 * (to - from) * width),
      );
    }
  }
}
