import type { Tensor2D } from '@tensorflow/tfjs-core';
import type { Matrix } from '../data/types.js';
import type { ForestGrower, ForestTask, Trainer, TrainingTask } from '../tree/contract.js';
import type { ResidentForest } from './resident-forest.js';

/**
 * Where trees train and predict: `'simd'` is WebAssembly on the CPU, `'webgpu'` is compute shaders
 * on tfjs's webgpu backend, and `'tensor'` is tfjs ops on any backend.
 */
export type EngineName = 'simd' | 'webgpu' | 'tensor';

/** Whether the `simd` engine's hottest loops run in its native addon, in WebAssembly, or in JavaScript. */
export type Kernels = 'native' | 'wasm' | 'js';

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

export interface Traversed extends Matrix {
  /** Present if `simd` walked the trees in JavaScript, as for sparse rows or where WebAssembly cannot be compiled. */
  readonly kernels?: 'js';
}

/** An engine does all the per-row and per-bin work. It predicts from coded rows (see `Encoder`). */
export interface Engine {
  readonly name: EngineName;
  /** Whether the engine keeps its data on the tfjs backend. If so, it can train on any loss's tfjs form. */
  readonly runsOnBackend: boolean;
  /** Whether the engine takes a `ValueTable`, and bins it as it loads it. */
  readonly binsValues?: boolean;
  /** Throws if the rows cannot fit in the engine's memory. `columns` counts a booster's scores, or is 0. */
  checkCapacity?(rows: number, features: number, columns: number): Promise<void>;
  /** Loads the engine's training code on first use. */
  createTrainer(task: TrainingTask, threads: number): Promise<Trainer>;
  /** Grows independent CART trees, several at once if the engine can. */
  readonly growForest: ForestGrower;
  /** Which kernels a trainer, or else the given forest, would run on. Only `simd` has a choice. */
  kernels?(forest?: ForestTask): Promise<Kernels>;
  traverse(forest: ResidentForest, x: Matrix, request: HostTraversal): Promise<Traversed>;
  /** Like `traverse`, but synchronous and on tensors. Call it inside `tf.tidy`. */
  traverseTensor(forest: ResidentForest, x: Tensor2D, request: Traversal): Tensor2D;
}

export function outputWidth({ forest }: ResidentForest, { trees, leaves }: Traversal): number {
  return leaves ? trees : forest.groups * forest.leafWidth;
}
