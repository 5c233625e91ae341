import { spans } from '../../../core/math.js';
import { BINS, binCount } from '../../../data/bins.js';
import { writeBins } from '../bins.js';
import { budgetsOf } from '../budgets.js';
import { Buffers } from '../buffers.js';
import { CheckedQueue, type Dispatch } from '../checked-queue.js';
import { type Binding, Gpu } from '../gpu.js';
import { build } from '../shaders/build.js';
import type { TrainingShader } from '../shaders/common.js';
import { move } from '../shaders/move.js';
import { plan } from '../shaders/plan.js';
import { search } from '../shaders/search.js';
import { FeatureKind, LANES, Schedule, State, TreeOrder, treeStructs } from '../shaders/structs.js';
import { type DeviceTask, histogramBytes, type Layout, layOut } from './layout.js';
import { createShard, groupWords, type Shard } from './shard.js';

/** The buffers that all shards share. shaders/structs.ts and shaders/common.ts describe their contents. */
type SharedBuffers = Record<
  | 'schedule'
  | 'state'
  | 'draws'
  | 'features'
  | 'binPositions'
  | 'nodes'
  | 'lists'
  | 'entries'
  | 'histograms'
  | 'candidates'
  | 'records',
  GPUBuffer
>;

type BufferName = keyof SharedBuffers | Exclude<keyof Shard, 'start' | 'rows'>;

/** A planner's loops run in one lane, where a step takes as long as about this many visits to cells. */
const SERIAL_STEP_WORK = 1000;
/** Searching a histogram's cell costs about as much as this many visits. */
const SEARCH_CELL_WORK = 8;

/** Each feature's `FeatureKind`, and then the bit set of its interaction groups. */
function describeFeatures(task: DeviceTask): Uint32Array {
  const { features } = task.table;
  const { monotone, interactionGroups = [] } = task.policy;
  const stride = FeatureKind.words + groupWords(task);
  const words = new Uint32Array(features.length * stride);
  for (const [index, feature] of features.entries()) {
    const direction = monotone?.[index] ?? 0;
    const kind = { isCategory: feature.categorical, direction, bins: binCount(feature) };
    words.set(FeatureKind.pack(kind), index * stride);
    for (let group = 0; group * features.length < interactionGroups.length; group++) {
      words[index * stride + FeatureKind.words + (group >> 5)] |=
        interactionGroups[group * features.length + index] << (group & 31);
    }
  }
  return words;
}

function createSharedBuffers(buffers: Buffers, task: DeviceTask, layout: Layout): SharedBuffers {
  const { trees, leaves, planners, nodes, slots, ring, shards } = layout;
  const { Candidate, Node, Record } = treeStructs(task.leafWidth);
  const features = task.table.features.length;
  const jobs = planners * layout.jobs;
  const create = (label: string, words: number): GPUBuffer => buffers.create(label, 4 * words);
  return {
    histograms: buffers.create(
      'the histograms of two nodes',
      (2 * jobs + planners * slots) * histogramBytes(task),
    ),
    schedule: buffers.create('schedule', 4 * Schedule.words, GPUBufferUsage.UNIFORM),
    state: create('state', State.words + layout.spanWords + ring * trees * layout.treeWords),
    draws: create('draws', ring * trees * (TreeOrder.words + features)),
    features: buffers.upload('features', describeFeatures(task)),
    binPositions: buffers.upload('binPositions', task.policy.randomCuts ?? Float32Array.of(0)),
    nodes: create('nodes', planners * nodes * Node.words),
    lists: create('lists', planners * (leaves + slots + 2 * nodes * shards)),
    entries: create('entries', 3 * jobs * features),
    candidates: create('candidates', 2 * jobs * features * Candidate.words),
    records: create('records', ring * trees * (2 * leaves - 1) * Record.words),
  };
}

/** Everything that one fit has on the device. */
export class DeviceFit {
  readonly gpu = Gpu.active();
  readonly buffers = new Buffers(this.gpu);
  readonly queue = new CheckedQueue(this.gpu, this.buffers);
  readonly task: DeviceTask;
  readonly layout: Layout;
  shared!: SharedBuffers;
  shards!: readonly Shard[];
  /** Plan, move and build for each shard, and search. The host repeats this, whatever the trees need. */
  wave!: readonly Dispatch[];

  static async open(task: DeviceTask): Promise<DeviceFit> {
    const fit = new DeviceFit(task);
    try {
      await fit.load();
      return fit;
    } catch (error) {
      fit.dispose();
      throw error;
    }
  }

  private constructor(task: DeviceTask) {
    this.task = task;
    this.layout = layOut(task, this.gpu);
  }

  /** Binds a shader to the buffers that its bindings name: those of `own`, the shard's, or the shared ones. */
  bind<Own extends string = never>(
    shader: TrainingShader<BufferName | NoInfer<Own>>,
    shard: Shard,
    size: { tasks: number; work: number },
    own?: Record<Own, Binding>,
  ): Dispatch {
    const all = { ...this.shared, ...shard, ...own } as Record<BufferName | Own, Binding>;
    const bindings = shader.bindings.map((name) => all[name]);
    // Grids are fixed, and workgroups stride over the tasks, since Dawn adds a dispatch to check an indirect one.
    const groups = Math.min(Math.ceil(size.tasks), budgetsOf(this.gpu).workgroups);
    return { ...this.gpu.bind(shader, bindings), groups, work: size.work };
  }

  /** The size of a dispatch that walks a shard's rows down a round's trees. */
  walkSize({ rows }: Shard): { tasks: number; work: number } {
    return { tasks: rows / LANES, work: rows * this.layout.rowWork.walk };
  }

  /** Replaces the weights of the rows, or in a forest those of one tree. */
  writeWeights(weights: Float32Array, tree = 0): void {
    this.queue.checked(() => {
      for (const { start, rows, weights: buffer } of this.shards)
        this.buffers.write(buffer, weights.subarray(start, start + rows), 4 * tree * rows);
    });
  }

  dispose(): void {
    this.buffers.dispose();
  }

  /** The driver compiles the kernels while the rows are uploaded. */
  private async load(): Promise<void> {
    const { gpu, buffers, queue, task, layout } = this;
    const compiled = gpu.watch(() =>
      Promise.all(Object.values(this.shaders()).map((shader) => gpu.precompile(shader))),
    );
    compiled.catch(() => {});
    await gpu.watch(() => {
      this.shared = createSharedBuffers(buffers, task, layout);
      this.shards = spans(task.table.rows, layout.shardRows).map((span) =>
        createShard(buffers, task, layout, span),
      );
    });
    await writeBins(gpu, queue, task.table, this.shards);
    await compiled;
    this.wave = await gpu.watch(() => this.bindWave());
  }

  private shaders(): Record<'plan' | 'move' | 'build' | 'search', TrainingShader<BufferName>> {
    const { leafWidth } = this.task;
    return {
      plan: plan(leafWidth),
      move: move(leafWidth),
      build: build(leafWidth, this.layout.featuresPerGroup),
      search: search(leafWidth),
    };
  }

  private bindWave(): Dispatch[] {
    const { shards, task } = this;
    const { planners, leaves, isBestFirst, rowWork, featuresPerGroup, ...layout } = this.layout;
    const shaders = this.shaders();
    const features = task.table.features.length;
    const jobs = planners * layout.jobs;
    const tasksPerPart = task.leafWidth * Math.ceil(features / featuresPerGroup);
    const planSteps = features + task.leafWidth + (isBestFirst ? leaves : leaves / LANES);
    return [
      {
        ...this.bind(shaders.plan, shards[0], { tasks: 1, work: SERIAL_STEP_WORK * planSteps }),
        groups: planners,
      },
      ...shards.map((shard) => {
        const { tasks, work } = this.walkSize(shard);
        return this.bind(shaders.move, shard, { tasks: Math.max(tasks, jobs), work });
      }),
      ...shards.map((shard) =>
        this.bind(shaders.build, shard, {
          tasks: tasksPerPart * (jobs + (planners * shard.rows) / LANES),
          work: shard.rows * rowWork.build,
        }),
      ),
      this.bind(shaders.search, shards[0], {
        tasks: jobs * features,
        work: SEARCH_CELL_WORK * 2 * jobs * features * task.leafWidth * BINS,
      }),
    ];
  }
}
