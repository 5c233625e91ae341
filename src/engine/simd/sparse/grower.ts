// Grows a round's trees on sparse rows, in place of the grower in WebAssembly. The gradients, the scores
// and all else that is per row stay in that memory, with their kernels.
import { indices } from '../../../core/math.js';
import type { SparseTable } from '../../../data/binned-table.js';
import type { NodeRecords, NodeSums, RoundDraw, TrainingTask } from '../../../tree/contract.js';
import { Grower } from '../../../tree/grower.js';
import { recordNodes } from '../../../tree/grower-trainer.js';
import { keptNodes, leafParts } from '../../../tree/growing-node.js';
import { LAYOUTS } from '../generated-training.js';
import type { TrainingMemory } from '../training-memory.js';
import type { Workspace } from '../workspace.js';
import { type RoundTree, SparseSplitter } from './splitter.js';

export class SparseGrower {
  /** The `LeafPart`s of the latest round. They last until the heap's top is lowered. */
  parts = { address: 0, count: 0 };
  private readonly splitter: SparseSplitter;

  constructor(
    private readonly workspace: Workspace,
    private readonly task: TrainingTask,
    private readonly memory: TrainingMemory,
    table: SparseTable,
  ) {
    this.splitter = new SparseSplitter(task, table);
  }

  async grow(draw: RoundDraw, signal?: AbortSignal): Promise<NodeRecords & NodeSums> {
    const { task, splitter, memory } = this;
    const { heap } = this.workspace;
    const rows = draw.trees.map((_, tree) => this.rowsOf(tree));
    splitter.beginRound(rows, draw, signal);
    const trees = (await new Grower(splitter, task, draw).grow(signal)).map(keptNodes);
    const nodes = recordNodes(trees, task);
    const parts = trees.flat().flatMap((node, record) =>
      (node.kept ? [] : leafParts(node)).map(({ id, tree }) => {
        const [begin, end] = splitter.ranges[id];
        const { order, pairs } = rows[tree];
        let weight = 0;
        for (let at = begin; at < end; at++) {
          if (pairs[2 * order[at] + 1] !== 0)
            weight += memory.weights ? heap.f32[memory.weights / 4 + order[at]] : 1;
        }
        nodes.weight[record] += weight;
        return {
          begin: order.byteOffset + 4 * begin,
          end: order.byteOffset + 4 * end,
          tree,
          record,
          weight,
        };
      }),
    );
    this.parts = { address: heap.records(LAYOUTS.LeafPart, parts), count: parts.length };
    return nodes;
  }

  /** The views last only while the memory does not grow. kernels/training.ts gives the layouts. */
  private rowsOf(tree: number): RoundTree {
    const { rows, pitch, leafWidth, order, pairs, scales } = this.memory;
    const { u8, f32 } = this.workspace.heap;
    return {
      order: new Uint32Array(u8.buffer, order + 8 * tree * pitch, rows),
      positions: indices(rows),
      pairs: new Int32Array(u8.buffer, pairs + 8 * tree * leafWidth * pitch, 2 * leafWidth * pitch),
      pitch,
      scales: [f32[scales / 4 + 2 * tree], f32[scales / 4 + 2 * tree + 1]],
    };
  }
}
