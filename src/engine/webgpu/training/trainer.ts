// The trainer of the webgpu engine. For the losses that its kernels evaluate, the device runs whole rounds
// by itself. For other work it grows a round with the same kernels, and then stops for the host.

import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError } from '../../../core/errors.js';
import type { Derivatives } from '../../../loss/loss.js';
import type {
  BoostingDraw,
  NodeRecords,
  NodeSums,
  Reweighter,
  Round,
  RoundDraw,
  RowOperations,
  Trainer,
  TrainingTask,
} from '../../../tree/contract.js';
import { runInSteps } from '../../../tree/run-in-steps.js';
import { TensorReweighter } from '../../reweighter.js';
import { derivativeTensors, measureLoss, type RowTensors, readRows } from '../../row-tensors.js';
import { budgetsOf } from '../budgets.js';
import { interleave } from '../shaders/leaves.js';
import { DEVICE_LOSSES } from '../shaders/losses.js';
import { LANES, ORDER } from '../shaders/structs.js';
import { decodeLoss, decodeRound } from './decode.js';
import { DeviceFit } from './device-fit.js';
import { Leaves } from './leaves.js';
import { viewAsTensor } from './shard.js';
import { Waves } from './waves.js';

class DeviceTrainer implements Trainer {
  readonly rows: RowOperations;
  private readonly fit: DeviceFit;
  private readonly waves: Waves;
  private readonly evaluatesLoss: boolean;
  /** Each shard as tensors, for the work that is left to tfjs. */
  private readonly tensors: RowTensors[];
  private latest?: Leaves;
  private reweighter?: TensorReweighter;

  constructor(fit: DeviceFit) {
    const { gpu, queue, shards } = fit;
    const { loss } = fit.task.objective;
    this.fit = fit;
    this.waves = new Waves(fit);
    this.evaluatesLoss = DEVICE_LOSSES.includes(loss.kernel);
    this.tensors = shards.map((shard) => ({
      start: shard.start,
      rows: shard.rows,
      view: (name) => viewAsTensor(shard, name),
      restart: (next) =>
        queue.send((encoder) => {
          encoder.copyBufferToBuffer(gpu.bufferOf(next), 0, shard.weights, 0, shard.weights.size);
          encoder.clearBuffer(shard.scores);
          gpu.flushTensors();
        }),
    }));
    this.rows = {
      measureLoss: (stepSize) => queue.collect(() => measureLoss(loss, this.tensors, stepSize)),
      read: (what) => queue.collect(() => readRows(this.tensors, what)),
      createReweighter: () => this.createReweighter(),
      histogramResiduals: (grids) => this.leaves.histogramResiduals(grids),
      setSearchDirection: async (values) => {
        for (const { pairs } of shards) queue.send((encoder) => encoder.clearBuffer(pairs));
        this.leaves.add(values, 'pairs');
      },
    };
  }

  async *run(draws: Iterable<BoostingDraw>, signal?: AbortSignal): AsyncIterable<Round> {
    if (!this.evaluatesLoss) return yield* runInSteps(this, draws, signal);
    for await (const trees of this.waves.grow(draws, ORDER.commits, signal)) {
      // The model keeps the values that the scores got, so that a resumed fit can replay them.
      const { nodes, deviceValues } = decodeRound(trees, this.fit);
      const loss = decodeLoss(trees, this.fit.task.leafWidth);
      yield { nodes: { ...nodes, value: deviceValues }, loss };
    }
  }

  async grow(
    draw: RoundDraw,
    given?: Derivatives,
    signal?: AbortSignal,
  ): Promise<NodeRecords & NodeSums> {
    const { fit } = this;
    fit.queue.checkBackend();
    if (draw.weights) fit.writeWeights(draw.weights);
    const isGiven = Boolean(given) || !this.evaluatesLoss;
    if (isGiven) this.writeDerivatives(given);
    const trees = await this.waves.growOne(draw, isGiven ? ORDER.isGiven : 0, signal);
    const round = decodeRound(trees, fit);
    this.latest = new Leaves(fit, round);
    return round.nodes;
  }

  async commit(values: Float64Array): Promise<void> {
    this.leaves.add(values, 'scores');
  }

  dispose(): void {
    this.reweighter?.dispose();
    this.fit.dispose();
  }

  private get leaves(): Leaves {
    if (this.latest) return this.latest;
    throw new EnsembleError('ENGINE_FAILED', 'The trainer has not grown a round yet.');
  }

  /** Puts the `given` derivatives, or else those of the loss's tfjs form, in each shard's `pairs`. */
  private writeDerivatives(given?: Derivatives): void {
    const { gpu, queue, task, shards } = this.fit;
    for (const [index, { pairs }] of shards.entries()) {
      const groups = Math.min(Math.ceil(pairs.size / 8 / LANES), budgetsOf(gpu).workgroups);
      // The tensors are disposed before the pass is submitted, but nothing reuses them in between.
      queue.send((encoder) =>
        tf.tidy(() => {
          const { gradient, hessian } = derivativeTensors(task, this.tensors[index], given);
          const derivatives = [gradient, hessian].map((each) =>
            gpu.bufferOf(gpu.withFloatBuffer(each as tf.Tensor2D)),
          );
          gpu.flushTensors();
          gpu.dispatch(encoder, interleave, [...derivatives, pairs], groups);
        }),
      );
    }
  }

  private createReweighter(): Reweighter {
    this.reweighter = new TensorReweighter(this.tensors);
    // tfjs must not still hold commands that read these buffers when they are destroyed.
    this.fit.gpu.flushTensors();
    return this.reweighter;
  }
}

export async function createTrainer(task: TrainingTask): Promise<Trainer> {
  return new DeviceTrainer(await DeviceFit.open(task));
}
