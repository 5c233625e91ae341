import type { Tensor2D } from '@tensorflow/tfjs-core';
import type { Matrix } from '../data/types.js';
import type { ForestGrower, Trainer, TrainingTask } from '../tree/contract.js';
import type { ResidentForest } from './resident-forest.js';

export type EngineName = 'simd' | 'webgpu' | 'tensor';

export interface Traversal {
  /** How many of the forest's trees to use, from the first. */
  readonly trees: number;
  /** Whether to give each tree's leaf, [rows, trees], and not the sums of their values. */
  readonly leaves: boolean;
}

export interface HostTraversal extends Traversal {
  readonly threads: number;
  readonly signal?: AbortSignal;
}

/** All per-row and per-bin work. Prediction input is coded. */
export interface Engine {
  readonly name: EngineName;
  /** Whether the engine keeps its data on the tfjs backend. If so, it can train on any loss's tfjs form. */
  readonly runsOnBackend: boolean;
  /** Throws if the rows cannot fit in the engine's memory. `columns` counts a booster's scores, or is 0. */
  checkCapacity?(rows: number, features: number, columns: number): Promise<void>;
  /** Training code is loaded here, on demand. */
  createTrainer(task: TrainingTask, threads: number): Promise<Trainer>;
  /** A faster way than the trainer to grow CART trees that cannot reach their limit on leaves. */
  readonly growWholeTrees?: ForestGrower;
  traverse(forest: ResidentForest, x: Matrix, request: HostTraversal): Promise<Matrix>;
  /** Call inside `tf.tidy`. */
  traverseTensor(forest: ResidentForest, x: Tensor2D, request: Traversal): Tensor2D;
}

export function outputWidth({ forest }: ResidentForest, { trees, leaves }: Traversal): number {
  return leaves ? trees : forest.groups * forest.leafWidth;
}
