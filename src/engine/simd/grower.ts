// The host's side of the grower in kernels/grower.ts. It runs the jobs that the grower asks for, and
// does nothing for each node.

import { checkpoint, sliceIsSpent } from '../../core/pause.js';
import {
  type NodeRecords,
  type NodeSums,
  type RoundDraw,
  type TrainingTask,
  treesPerRound,
} from '../../tree/contract.js';
import { LAYOUTS } from './generated-training.js';
import { CACHE_LINE, type Heap } from './heap.js';
import { HistogramSummer } from './shared-rows.js';
import type { TrainingMemory } from './training-memory.js';
import type { Workspace } from './workspace.js';

/** What the grower can ask for, in the order of its constants. */
const REQUESTS = [
  'finished',
  'moreMemory',
  'partition',
  'buildHistogram',
  'searchSplits',
  'describeSplit',
  'sumWeights',
  'sumOverRanks',
] as const;

/** Expanding 25% of the remaining leaves in a step wastes few nodes, and gives each thread whole nodes. */
const LOOKAHEAD = 0.25;

type Field = keyof typeof LAYOUTS.Grower.fields;

/** The highest that the heap's top can be without the memory growing. */
const limitOf = ({ u8 }: Heap): number => u8.length - CACHE_LINE;

/** Copies the block that kernels/grower-records.ts describes. */
function readRecords(
  { u8 }: Heap,
  address: number,
  size: number,
  task: TrainingTask,
): NodeRecords & NodeSums {
  const trees = treesPerRound(task);
  const cells = size * task.leafWidth;
  const { buffer } = u8.slice(address, address + 105 * size + 16 * cells + 4 * trees);
  let end = 0;
  const next = <View extends ArrayBufferView>(
    Type: new (buffer: ArrayBuffer, start: number, length: number) => View,
    length: number,
  ): View => {
    const view = new Type(buffer, end, length);
    end += view.byteLength;
    return view;
  };
  return {
    count: next(Float64Array, size),
    weight: next(Float64Array, size),
    gain: next(Float64Array, size),
    hessian: next(Float64Array, size),
    value: next(Float64Array, cells),
    gradient: next(Float64Array, cells),
    sides: next(Uint32Array, 16 * size),
    feature: next(Int32Array, size),
    left: next(Int32Array, size),
    roots: next(Int32Array, trees),
    cutDraw: next(Uint8Array, size),
  };
}

export class SimdGrower {
  private readonly workspace: Workspace;
  private readonly task: TrainingTask;
  private readonly address: number;
  private readonly summer?: HistogramSummer;

  /** The buffers that this allocates must last as long as the fit. */
  constructor(workspace: Workspace, task: TrainingTask, memory: TrainingMemory) {
    const { heap, threads } = workspace;
    const { table, policy, exactTargets } = task;
    const { minGain, interactionGroups } = policy;
    const { features, slots } = memory;
    const trees = treesPerRound(task);
    const { share } = table;
    const rows = share?.rows ?? table.rows;
    this.summer = share && new HistogramSummer(share.cluster, memory);
    // One leaf for each row is never the limit, since then no leaf can split.
    const maxLeaves = Math.min(policy.maxLeaves, rows);
    const treeStates = heap.allocate(trees * LAYOUTS.GrowingTree.size);
    for (let tree = 0; tree < trees; tree++) {
      heap.update(LAYOUTS.GrowingTree, treeStates + tree * LAYOUTS.GrowingTree.size, {
        features: heap.allocate(4 * features),
        frontier: heap.allocate(4 * maxLeaves),
      });
    }
    const targets = exactTargets ? heap.allocate(8 * exactTargets.length * table.rows) : 0;
    for (const [column, values] of exactTargets?.entries() ?? [])
      heap.write(targets + 8 * column * table.rows, values);
    this.workspace = workspace;
    this.task = task;
    this.address = heap.allocateZeros(LAYOUTS.Grower.size);
    this.set({
      training: memory.address,
      threads,
      trees,
      maxLeaves,
      maxDepth: Math.min(policy.maxDepth, rows),
      featuresPerNode: Math.min(policy.featuresPerNode, features),
      retryFeatures: Number(policy.retryFeatures),
      randomTies: Number(policy.randomTies),
      minGains: minGain === 'untilPure' ? 0 : heap.upload(minGain),
      exactTargets: targets,
      interactionGroups: interactionGroups ? heap.upload(interactionGroups) : 0,
      groups: (interactionGroups?.length ?? 0) / features,
      learningRate: policy.learningRate,
      maxStep: policy.maxStep,
      // Across ranks, a step of several nodes needs only one all-reduce.
      lookahead: threads > 1 || share ? LOOKAHEAD : 0,
      isShared: Number(Boolean(share)),
      treeStates,
      spareFrontier: heap.allocate(4 * maxLeaves),
      featurePool: heap.allocate(4 * features),
      sumsWeights: Number(Boolean(task.weights) && !task.objective.loss.unitHessian),
      histograms: memory.histograms,
      slots,
      slotBytes: memory.slotBytes,
      owners: heap.allocate(4 * slots),
      freeSlots: heap.allocate(4 * slots),
      expansions: heap.allocate(slots * LAYOUTS.Expansion.size),
      builds: heap.allocate(slots * LAYOUTS.Build.size),
    });
  }

  /** The `LeafPart`s of the latest round. They last until the heap's top is lowered. */
  get parts(): { address: number; count: number } {
    return { address: this.get('parts'), count: this.get('partCount') };
  }

  /** Grows a round's trees on the quantized gradients, in an arena from the heap's top. */
  async grow({ trees, sample }: RoundDraw, signal?: AbortSignal): Promise<NodeRecords & NodeSums> {
    const { workspace, address } = this;
    const { heap } = workspace;
    const states = this.get('treeStates');
    for (const [tree, { seed, features }] of trees.entries()) {
      const state = states + tree * LAYOUTS.GrowingTree.size;
      heap.update(LAYOUTS.GrowingTree, state, { seed, featureCount: features.length });
      heap.write(heap.field(LAYOUTS.GrowingTree, state, 0, 'features'), features);
    }
    this.set({ phase: 0, isSampled: Number(Boolean(sample)), top: heap.top, limit: limitOf(heap) });
    await checkpoint(signal);
    for (;;) {
      workspace.call('advanceRound', address);
      const request = REQUESTS[this.get('request')];
      if (request === 'finished') break;
      if (request === 'moreMemory') {
        heap.reserve(this.get('top') - heap.top + 1024 * this.get('tasks'));
        this.set({ limit: limitOf(heap) });
      } else if (request === 'sumOverRanks')
        this.summer?.sum(heap, this.get('builds'), this.get('buildCount'));
      else await workspace.run(request, this.get('job'), this.get('tasks'));
      if (sliceIsSpent() || signal?.aborted) await checkpoint(signal);
    }
    heap.allocate(this.get('top') - heap.top);
    const nodes = readRecords(heap, this.get('records'), this.get('recordCount'), this.task);
    if (this.get('sumsWeights')) this.task.table.share?.cluster.reduce(nodes.weight, 'sum');
    return nodes;
  }

  private get(field: Field): number {
    return this.workspace.heap.field(LAYOUTS.Grower, this.address, 0, field);
  }

  private set(changes: Partial<Record<Field, number>>): void {
    this.workspace.heap.update(LAYOUTS.Grower, this.address, changes);
  }
}
