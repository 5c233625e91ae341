import { argMax, largest, sum } from '../../core/math.js';
import type { Dataset } from '../../data/dataset.js';
import { type AnyTarget, isClassTarget } from '../../data/targets.js';
import { type Errors, LOWEST_LOG_WEIGHT, type Reweighter } from '../../tree/contract.js';
import type { Predictor } from '../predictor.js';
import type { FitSession } from '../session.js';
import { valuesOnRows } from '../training-values.js';

/** AdaBoost's row weights on the host, for members that are not trees and for replaying `initModel`. */
export class HostWeights implements Reweighter {
  weights: Float64Array;
  private logWeights: Float64Array;
  private errors: Float64Array;
  private readonly data: Dataset<AnyTarget>;
  private readonly session: FitSession;

  constructor(data: Dataset<AnyTarget>, session: FitSession) {
    this.data = data;
    this.session = session;
    this.weights = data.copyWeights();
    this.logWeights = this.weights.map(Math.log);
    this.errors = new Float64Array(data.rows);
  }

  /** Records the learner's error on each row, which `measure` and `reweight` then use. */
  async recordErrors(learner: Pick<Predictor, 'predict' | 'dispose'>): Promise<void> {
    const { target } = this.data;
    const { data: values, shape } = await valuesOnRows(learner, this.data, this.session);
    this.errors = this.errors.map((_, row) =>
      isClassTarget(target)
        ? Number(argMax(values, row * shape[1], shape[1]) !== target.labels[row])
        : Math.abs(values[row] - target.columns[0][row]),
    );
  }

  async measure(): Promise<Errors> {
    const { errors, weights } = this;
    return {
      largest: largest(errors),
      mean: sum(errors.map((error, row) => error * weights[row])) / sum(weights),
    };
  }

  async reweight(rate: number): Promise<void> {
    const raised = this.logWeights.map((log, row) => log + rate * this.errors[row]);
    const top = largest(raised);
    this.logWeights = raised.map((log) => log - top);
    this.weights = this.logWeights.map((log) => Math.exp(Math.max(log, LOWEST_LOG_WEIGHT)));
  }
}
