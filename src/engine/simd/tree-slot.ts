import { isClassTarget, targetWidth } from '../../data/targets.js';
import { BIN_SET_WORDS } from '../../tree/bin-set.js';
import type { ForestTask, NodeRecords, RoundDraw } from '../../tree/contract.js';
import { ROOT_PATH } from '../../tree/node-features.js';
import { allocateRecords, sideStart } from '../../tree/records.js';
import { sparseValues, wantsSparseLeaves } from '../../tree/sparse-leaves.js';
import { LEAF } from '../../tree/tree.js';
import { LAYOUTS } from './generated-training.js';
import type { Heap } from './heap.js';

const SIDES_BYTES = 8 * BIN_SET_WORDS;
const VALUES_AT = LAYOUTS.NodeRecord.size + SIDES_BYTES;
const STACK_DEPTH = 40;
const RECORD_BUFFER_BYTES = 2 ** 19;

type State = Record<keyof typeof LAYOUTS.TreeState.fields, number>;

export function recordLayout(leafWidth: number): { recordBytes: number; recordCapacity: number } {
  const recordBytes = VALUES_AT + 8 * leafWidth;
  return { recordBytes, recordCapacity: Math.ceil(RECORD_BUFFER_BYTES / recordBytes) };
}

/** The memory in which the `growTree` kernel grows one tree after another. */
export class TreeSlot {
  /** The number of the tree being grown. */
  index = -1;
  /** The kernel's `TreeState` between calls. */
  readonly state: State;
  private readonly heap: Heap;
  private readonly task: ForestTask;
  private readonly recordBytes: number;
  /** The kernel's `NodeRecord`s for the current tree, collected over all its calls. */
  private records = new Uint8Array(0);
  private usedBytes = 0;
  /** With many classes, each leaf's classes and shares in turn. `records` then leaves the values out. */
  private readonly leaves?: Map<number, number[]>;
  /** The size of a record in `records`. */
  private readonly keptBytes: number;

  constructor(heap: Heap, task: ForestTask) {
    const { rows, features } = task.table;
    const width = targetWidth(task.target);
    const { recordBytes, recordCapacity } = recordLayout(width);
    this.heap = heap;
    this.task = task;
    this.recordBytes = recordBytes;
    this.leaves = wantsSparseLeaves(task.target) ? new Map() : undefined;
    this.keptBytes = this.leaves ? VALUES_AT : recordBytes;
    this.state = {
      rows: heap.allocate(rows * LAYOUTS.BaggedRow.size),
      spare: heap.allocate(rows * LAYOUTS.BaggedRow.size),
      features: heap.allocate(4 * features.length),
      stack: heap.allocate(STACK_DEPTH * LAYOUTS.PendingNode.size),
      records: heap.allocate(recordBytes * recordCapacity),
      cells: heap.allocateZeros(8 * 257 * (2 + width)),
      totals: heap.allocate(8 * width),
      prefixes: heap.allocate(8 * width),
      origins: heap.allocate(8 * width),
      columnOf: heap.allocateZeros(4 * width),
      classOf: heap.allocate(4 * width),
      seen: heap.allocateZeros(256),
      order: heap.allocate(256 + 16),
      bestOrder: heap.allocate(256),
      goesLeft: heap.allocate(256),
      keys: heap.allocate(8 * 256),
      search: heap.allocate(LAYOUTS.NodeSearch.size),
      featureCount: 0,
      seed: 0,
      pending: 0,
      nodeCount: 0,
      recordCount: 0,
    };
  }

  /** Begins tree number `index`: lists its in-bag rows as `BaggedRow`s, and pushes the root. */
  start(index: number, { trees: [{ seed, features }], weights }: RoundDraw): void {
    const { state, task } = this;
    const { u32, f32 } = this.heap;
    const labels = isClassTarget(task.target) ? task.target.labels : undefined;
    let word = state.rows / 4;
    // Every row is written, and a row of weight 0 is overwritten. A branch would often be mispredicted.
    for (let row = 0; row < task.table.rows; row++) {
      const weight = weights ? weights[row] : 1;
      u32[word] = row;
      f32[word + 1] = weight;
      u32[word + 2] = labels ? labels[row] : 0;
      word += Number(weight > 0) << 2;
    }
    u32.set(features, state.features / 4);
    const root = { begin: state.rows, end: 4 * word, id: 0, depth: 0, path: ROOT_PATH };
    this.heap.update(LAYOUTS.PendingNode, state.stack, root);
    Object.assign(state, { featureCount: features.length, seed, pending: 1, nodeCount: 1 });
    this.index = index;
    this.usedBytes = 0;
    this.leaves?.clear();
  }

  /** Copies the progress and the records that a call left in the `TreeState` at `address`. */
  collect(address: number): void {
    const { heap, state } = this;
    for (const name of ['pending', 'nodeCount', 'recordCount'] as const) {
      state[name] = heap.field(LAYOUTS.TreeState, address, 0, name);
    }
    const bytes = state.recordCount * this.keptBytes;
    if (this.usedBytes + bytes > this.records.length) {
      const larger = new Uint8Array(2 * (this.usedBytes + bytes));
      larger.set(this.records.subarray(0, this.usedBytes));
      this.records = larger;
    }
    if (this.leaves) this.collectSparse(this.leaves);
    else this.records.set(heap.u8.subarray(state.records, state.records + bytes), this.usedBytes);
    this.usedBytes += bytes;
  }

  private collectSparse(leaves: Map<number, number[]>): void {
    const { state, recordBytes } = this;
    const { u8, u32, f64 } = this.heap;
    const { id, feature } = LAYOUTS.NodeRecord.fields;
    for (let index = 0, at = state.records; index < state.recordCount; index++, at += recordBytes) {
      this.records.set(u8.subarray(at, at + VALUES_AT), this.usedBytes + index * VALUES_AT);
      if ((u32[(at + feature[0]) / 4] | 0) !== LEAF) continue;
      const entries: number[] = [];
      for (let first = (at + VALUES_AT) / 8, cell = first; cell < (at + recordBytes) / 8; cell++)
        if (f64[cell] !== 0) entries.push(cell - first, f64[cell]);
      leaves.set(u32[(at + id[0]) / 4], entries);
    }
  }

  /** Returns the finished tree. The kernel's targets were the real ones divided by `scale`. */
  finish(scale: number): NodeRecords {
    const { leaves, state } = this;
    const width = leaves ? 0 : targetWidth(this.task.target);
    const words = new Int32Array(this.records.buffer);
    const floats = new Float64Array(this.records.buffer);
    const { size, fields } = LAYOUTS.NodeRecord;
    const nodes = allocateRecords(Int32Array.of(0), state.nodeCount, width);
    for (let at = 0; at < this.usedBytes; at += this.keptBytes) {
      const node = words[(at + fields.id[0]) / 4];
      nodes.count[node] = floats[(at + fields.count[0]) / 8];
      nodes.weight[node] = floats[(at + fields.weight[0]) / 8];
      for (let k = 0, from = (at + VALUES_AT) / 8; k < width; k++)
        nodes.value[node * width + k] = scale * floats[from + k] + 0;
      const feature = words[(at + fields.feature[0]) / 4];
      if (feature === LEAF) continue;
      nodes.feature[node] = feature;
      nodes.left[node] = words[(at + fields.left[0]) / 4];
      nodes.cutDraw[node] = words[(at + fields.cutDraw[0]) / 4];
      nodes.gain[node] = floats[(at + fields.gain[0]) / 8] * scale * scale;
      for (
        let word = 0, from = (at + size) / 4, to = sideStart(node, 0);
        word < 2 * BIN_SET_WORDS;
        word++
      )
        nodes.sides[to + word] = words[from + word];
    }
    if (!leaves) return nodes;
    const values = sparseValues(state.nodeCount, targetWidth(this.task.target), (node, use) => {
      const entries = leaves.get(node) ?? [];
      for (let at = 0; at < entries.length; at += 2) use(entries[at], entries[at + 1]);
    });
    return { ...nodes, ...values };
  }
}
