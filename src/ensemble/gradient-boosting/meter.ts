import type { HostLoss } from '../../loss/given.js';
import type { LossTotals, Trainer } from '../../tree/contract.js';

/** Where a loss is evaluated. */
export interface Meter {
  /** Readies the derivatives for the next round. */
  prepare(): Promise<void>;
  measureLoss: Trainer['measureLoss'];
}

export function engineMeter(trainer: Trainer): Meter {
  return { prepare: async () => {}, measureLoss: (stepSize) => trainer.measureLoss(stepSize) };
}

/** The loss and slope at `size` along `direction`, which is flat [columns, rows] as `scores` is. */
export async function measureAlong(
  host: HostLoss,
  scores: Float32Array,
  direction: Float32Array,
  size: number,
  weights?: Float32Array,
): Promise<LossTotals> {
  const trial = scores.map((score, i) => score + size * direction[i]);
  const { gradient } = await host.derivatives(trial);
  let slope = 0;
  for (let i = 0; i < trial.length; i++)
    slope += gradient[i] * direction[i] * (weights ? weights[i % weights.length] : 1);
  return { totals: await host.totals(trial), slope };
}

/** For a trainer on the `givenObjective`. */
export function hostMeter(trainer: Trainer, host: HostLoss, weights?: Float32Array): Meter {
  return {
    async prepare() {
      const { gradient, hessian } = await host.derivatives(await trainer.read('scores'));
      const targets = new Float32Array(2 * gradient.length);
      targets.set(gradient);
      targets.set(hessian, gradient.length);
      await trainer.setTargets(targets);
    },
    async measureLoss(stepSize) {
      const scores = await trainer.read('scores');
      if (stepSize === undefined) return { totals: await host.totals(scores), slope: 0 };
      return measureAlong(host, scores, await trainer.read('direction'), stepSize, weights);
    },
  };
}
