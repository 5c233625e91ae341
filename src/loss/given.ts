import * as tf from '@tensorflow/tfjs-core';
import type { Loss, Objective } from './loss.js';

/** [columns, rows] each, flat, before weights. */
export interface Derivatives {
  readonly gradient: Float32Array;
  readonly hessian: Float32Array;
}

/** A loss that no engine can evaluate, as a function of all the scores, flat [columns, rows]. */
export interface HostLoss {
  derivatives(scores: Float32Array): Promise<Derivatives>;
  /** [columns] each one's weighted sum over the rows. */
  totals(scores: Float32Array): Promise<number[]>;
}

/** Stands in for such a loss. Its targets are [2 · columns, rows]: the gradients, then the hessians. */
export function givenObjective(objective: Objective, rows: number): Objective {
  const loss: Loss = {
    ...objective.loss,
    kernel: 'given',
    derivatives(y) {
      const [gradient, hessian] = tf.split(y, 2);
      return { gradient, hessian };
    },
    values: (_, raw) => tf.zerosLike(raw),
  };
  return {
    ...objective,
    loss,
    targets: new Float32Array(2 * objective.initialScores.length * rows),
  };
}
