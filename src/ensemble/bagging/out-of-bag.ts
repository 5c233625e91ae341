import { indices } from '../../core/math.js';
import type { Dataset } from '../../data/dataset.js';
import { inputRow } from '../../data/rows.js';
import { subsetMatrix, subsetTarget } from '../../data/subset.js';
import { type AnyTarget, targetWidth } from '../../data/targets.js';
import type { Matrix } from '../../data/types.js';
import type { Trained } from '../fitted.js';
import { addVote } from '../members/aggregate.js';
import type { Predictor } from '../predictor.js';
import type { FitSession } from '../session.js';
import { scoreValues, valuesOnRows } from '../training-values.js';

/** The out-of-bag estimate (Breiman, 2001): each row's vote among the members not trained on it. */
export class OutOfBag {
  private readonly data: Dataset<AnyTarget>;
  private readonly hard: boolean;
  private readonly sums: Matrix;
  /** [rows] How many members have voted on each row. */
  private readonly voteCounts: Int32Array;

  constructor(data: Dataset<AnyTarget>, hard: boolean) {
    const width = targetWidth(data.target);
    this.data = data;
    this.hard = hard;
    this.sums = { data: new Float64Array(data.rows * width), shape: [data.rows, width] };
    this.voteCounts = new Int32Array(data.rows);
  }

  async add(
    member: Pick<Predictor, 'predict' | 'dispose'>,
    counts: ArrayLike<number> | undefined,
    session: FitSession,
  ): Promise<void> {
    const rows = indices(this.data.rows).filter((row) => counts?.[row] === 0);
    if (rows.length === 0) return;
    const values = await valuesOnRows(member, this.data, session, rows);
    for (const [position, row] of rows.entries()) {
      addVote(this.sums, row, values, position, 1, this.hard);
      this.voteCounts[row]++;
    }
  }

  /** A row that was never out of the bag is NaN in the predictions, and left out of the score. */
  finish(): Pick<Trained, 'summary' | 'outOfBag'> {
    const { data, voteCounts } = this;
    const width = this.sums.shape[1];
    const means = {
      ...this.sums,
      data: this.sums.data.map((total, i) => total / voteCounts[Math.floor(i / width)]),
    };
    const byInputRow = new Float64Array(data.inputRows * width).fill(NaN);
    for (let row = 0; row < data.rows; row++) {
      byInputRow.set(
        means.data.subarray(row * width, (row + 1) * width),
        inputRow(data.kept, row) * width,
      );
    }
    const rows = indices(data.rows).filter((row) => voteCounts[row] > 0);
    return {
      outOfBag: { data: byInputRow, shape: [data.inputRows, width] },
      summary: {
        oobScore:
          rows.length > 0
            ? scoreValues(subsetMatrix(means, { rows }), {
                target: subsetTarget(data.target, rows),
              })
            : NaN,
      },
    };
  }
}
