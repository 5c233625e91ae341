// What the trainer does differently when each rank of a cluster holds some of the rows.
import type { Cluster, Share } from '../../core/cluster.js';
import { spans } from '../../core/math.js';
import type { TrainingTask } from '../../tree/contract.js';
import { LAYOUTS } from './generated-training.js';
import type { Heap } from './heap.js';
import type { TrainingMemory } from './training-memory.js';

/** The most histogram values in one all-reduce, which bounds the buffer that they are packed in. */
const VALUES_PER_REDUCE = 2 ** 21;

/** A task has this rank's bins, but every row's target, weight and score. Returns it with only this rank's. */
export function ownTask(task: TrainingTask, { start, end, rows }: Share): TrainingTask {
  const own = (values: Float32Array): Float32Array => {
    const kept = new Float32Array((values.length / rows) * (end - start));
    for (const [column, [first]] of spans(values.length, rows).entries())
      kept.set(values.subarray(first + start, first + end), column * (end - start));
    return kept;
  };
  const { objective, weights, scores } = task;
  return {
    ...task,
    objective: { ...objective, targets: own(objective.targets) },
    weights: weights?.subarray(start, end),
    scores: scores && own(scores),
  };
}

/** Sums a step's new histograms over the ranks. Their values are whole numbers, so the sums are exact. */
export class HistogramSummer {
  private packed = new Float64Array();

  constructor(
    private readonly cluster: Cluster,
    private readonly memory: TrainingMemory,
  ) {}

  /** `builds` is the address of Build [count]. */
  sum(heap: Heap, builds: number, count: number): void {
    const { histograms, slotBytes, leafWidth, cells } = this.memory;
    const length = (leafWidth * cells * LAYOUTS.Cell.size) / 8;
    const all = Array.from({ length: count }, (_, index) => {
      const node = heap.field(LAYOUTS.Build, builds, index, 'built');
      const [slot, begin, end] = (['slot', 'begin', 'end'] as const).map((field) =>
        heap.field(LAYOUTS.GrowingNode, node, 0, field),
      );
      const first = (histograms + slot * slotBytes) / 8;
      const histogram = heap.f64.subarray(first, first + length);
      // No task has written the cells of a node that has no rows on this rank.
      return begin === end ? histogram.fill(0) : histogram;
    });
    for (const span of spans(count, Math.ceil(VALUES_PER_REDUCE / length))) {
      const batch = all.slice(...span);
      if (this.packed.length < batch.length * length)
        this.packed = new Float64Array(batch.length * length);
      const { packed } = this;
      for (const [index, histogram] of batch.entries()) packed.set(histogram, index * length);
      this.cluster.reduce(packed.subarray(0, batch.length * length), 'sum');
      for (const [index, histogram] of batch.entries())
        histogram.set(packed.subarray(index * length, (index + 1) * length));
    }
  }
}
