import { indices, spans } from '../../core/math.js';
import type { Dataset } from '../../data/dataset.js';
import type { Objective } from '../../loss/loss.js';
import type { AdditivePredictor } from '../additive-predictor.js';
import type { FitSession } from '../session.js';

/**
 * Rows are replayed in pieces, so that neither their features nor their leaf indices exceed this
 * count.
 */
const CELLS_PER_PIECE = 2 ** 22;

/**
 * Adds `init`'s trees to the starting scores, [columns, rows]. Leaf values
 * are added in float32 and in order, as the engines add them, so that a resumed fit equals an
 * unbroken one.
 */
export async function replayScores(
  init: AdditivePredictor,
  data: Dataset<unknown>,
  { scales }: Objective,
  scores: Float32Array,
  { options, signal }: FitSession,
): Promise<void> {
  const { trees, groups } = init.model.forest;
  const all = indices(data.rows);
  // On a cluster, the trainer reads the scores of only this rank's rows.
  const { start: first = 0, end: last = data.rows } = data.streamedTable?.share ?? {};
  const widest = Math.max(trees.length, data.encoder.features.length);
  try {
    for (const span of spans(last - first, Math.ceil(CELLS_PER_PIECE / widest))) {
      const [start, end] = span.map((row) => first + row);
      const x = data.rowsForTrees(all.subarray(start, end));
      const leaves = await init.predict(x, {
        output: 'leaf',
        preferred: 'auto',
        threads: options.threads,
        signal,
      });
      for (let row = start, at = 0; row < end; row++) {
        for (let tree = 0; tree < trees.length; tree++) {
          const column = tree % groups;
          scores[column * data.rows + row] += Math.fround(
            trees[tree].value[leaves.data[at++]] / scales[column],
          );
        }
      }
    }
  } finally {
    init.dispose();
  }
}
