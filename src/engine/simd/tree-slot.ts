import { binCount } from '../../data/bins.js';
import { targetWidth } from '../../data/targets.js';
import type { ForestTask } from '../../tree/forest-task.js';
import { allocateTree, setWords, type Tree } from '../../tree/tree.js';
import { LAYOUTS } from './generated.js';
import type { Heap } from './heap.js';

const SET_BYTES = 32;
const STACK_DEPTH = 40;
const RECORD_BUFFER_BYTES = 2 ** 19;

type State = Record<keyof typeof LAYOUTS.TreeState.fields, number>;

export function recordLayout(leafWidth: number): { recordBytes: number; recordCapacity: number } {
  const recordBytes = LAYOUTS.NodeRecord.size + SET_BYTES + 8 * leafWidth;
  return { recordBytes, recordCapacity: Math.ceil(RECORD_BUFFER_BYTES / recordBytes) };
}

/** The memory in which the `growTree` kernel grows one tree after another. */
export class TreeSlot {
  /** The tree being grown. */
  index = -1;
  /** The kernel's `TreeState` between calls. */
  readonly state: State;
  private readonly heap: Heap;
  private readonly task: ForestTask;
  private readonly recordBytes: number;
  /** The present tree's records so far. */
  private records = new Uint8Array(0);
  private usedBytes = 0;

  constructor(heap: Heap, task: ForestTask) {
    const { rows, features } = task.table;
    const width = targetWidth(task.target);
    const { recordBytes, recordCapacity } = recordLayout(width);
    this.heap = heap;
    this.task = task;
    this.recordBytes = recordBytes;
    this.state = {
      items: heap.allocate(rows * LAYOUTS.Item.size),
      spare: heap.allocate(rows * LAYOUTS.Item.size),
      features: heap.allocate(4 * features.length),
      stack: heap.allocate(STACK_DEPTH * LAYOUTS.Pending.size),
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
      sides: heap.allocate(256),
      keys: heap.allocate(8 * 256),
      search: heap.allocate(LAYOUTS.Search.size),
      featureCount: 0,
      random: 0,
      pending: 0,
      nodeCount: 0,
      recordCount: 0,
    };
  }

  start(index: number): void {
    const { state, task } = this;
    const { u32, f32 } = this.heap;
    const { trees, weights } = task.draw(index);
    const [{ seed, features }] = trees;
    const labels = 'labels' in task.target ? task.target.labels : undefined;
    let word = state.items / 4;
    for (let row = 0; row < task.table.rows; row++) {
      if (weights?.[row] === 0) continue;
      u32[word] = row;
      f32[word + 1] = weights ? weights[row] : 1;
      u32[word + 2] = labels ? labels[row] : 0;
      word += 4;
    }
    u32.set(features, state.features / 4);
    // The root's `Pending`.
    u32.set([state.items, 4 * word, 0, 0], state.stack / 4);
    Object.assign(state, { featureCount: features.length, random: seed, pending: 1, nodeCount: 1 });
    this.index = index;
    this.usedBytes = 0;
  }

  /** Takes in what a call did to the `TreeState` at `address`. */
  collect(address: number): void {
    const { heap, state } = this;
    for (const name of ['random', 'pending', 'nodeCount', 'recordCount'] as const) {
      state[name] = heap.field(LAYOUTS.TreeState, address, 0, name);
    }
    const bytes = state.recordCount * this.recordBytes;
    if (this.usedBytes + bytes > this.records.length) {
      const larger = new Uint8Array(2 * (this.usedBytes + bytes));
      larger.set(this.records.subarray(0, this.usedBytes));
      this.records = larger;
    }
    this.records.set(heap.u8.subarray(state.records, state.records + bytes), this.usedBytes);
    this.usedBytes += bytes;
  }

  /** The finished tree. The kernel's targets were the real ones divided by `scale`. */
  finish(scale: number): Tree {
    const { table, target } = this.task;
    const width = targetWidth(target);
    const words = new Int32Array(this.records.buffer);
    const floats = new Float64Array(this.records.buffer);
    const { size, fields } = LAYOUTS.NodeRecord;
    const tree = allocateTree(this.state.nodeCount, width);
    const sets: number[] = [];
    for (let at = 0; at < this.usedBytes; at += this.recordBytes) {
      const node = words[(at + fields.id[0]) / 4];
      tree.count[node] = floats[(at + fields.count[0]) / 8];
      tree.weight[node] = floats[(at + fields.weight[0]) / 8];
      for (let k = 0; k < width; k++)
        tree.value[node * width + k] = scale * floats[(at + size + SET_BYTES) / 8 + k] + 0;
      const feature = words[(at + fields.feature[0]) / 4];
      if (feature < 0) continue;
      tree.feature[node] = feature;
      tree.left[node] = words[(at + fields.left[0]) / 4];
      tree.missingLeft[node] = words[(at + fields.missingLeft[0]) / 4];
      tree.threshold[node] = floats[(at + fields.threshold[0]) / 8];
      tree.gain[node] = floats[(at + fields.gain[0]) / 8] * scale * scale;
      if (!table.features[feature].categorical) continue;
      const bits = binCount(table.features[feature]) - 1;
      tree.setStart[node] = sets.length;
      sets.push(bits);
      for (let word = 1; word < setWords(bits); word++)
        sets.push(words[(at + size) / 4 + word - 1]);
    }
    return { ...tree, sets: Uint32Array.from(sets) };
  }
}
