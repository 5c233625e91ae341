// Predictions and scores that an algorithm needs while it trains.
import { joinArrays } from '../core/gather.js';
import { indices, spans } from '../core/math.js';
import { viewTable } from '../data/binned-table.js';
import type { Dataset } from '../data/dataset.js';
import { subsetMatrix } from '../data/subset.js';
import { type AnyTarget, taskOf } from '../data/targets.js';
import type { Matrix } from '../data/types.js';
import { HOST_ENGINE } from '../engine/select.js';
import { scorerFor, scorerOptions } from '../metrics/scorers.js';
import { targetToArray } from './members/external.js';
import { valuesDuringFit } from './members/member.js';
import type { Predictor } from './predictor.js';
import type { FitSession } from './session.js';

const CELLS_PER_PIECE = 2 ** 20;

/**
 * Returns a member's predictions, [rows, outputs], on the given rows or on all. A streamed dataset
 * has only bins, which are decoded a piece at a time to bound memory.
 *
 * Trees predict on the CPU, whichever engine trains. This runs for every round or member, and a device
 * would be sent the rows each time, and would first have to finish the rounds that it has run ahead.
 */
export async function valuesOnRows(
  member: Pick<Predictor, 'predict' | 'dispose'>,
  data: Dataset<unknown>,
  fit: FitSession,
  rows?: Int32Array,
): Promise<Matrix> {
  const session = { ...fit, options: { ...fit.options, engine: HOST_ENGINE } };
  await data.download(fit.signal);
  if (!data.isStreamed) return valuesDuringFit(member, subsetMatrix(data.x, { rows }), session);
  const wanted = rows ?? indices(data.rows);
  const table = data.cluster && data.streamedTable;
  const share = table && viewTable(table, { rows: wanted }).share;
  const all = wanted.subarray(share?.start, share?.end);
  const size = Math.ceil(CELLS_PER_PIECE / data.encoder.features.length);
  let values = new Float64Array();
  for (const [start, end] of spans(all.length, size)) {
    const x = data.rowsForTrees(all.subarray(start, end));
    const piece = await valuesDuringFit(member, x, session);
    const width = piece.shape[1];
    if (start === 0) values = new Float64Array(all.length * width);
    values.set(piece.data, start * width);
  }
  const joined = joinArrays(data.cluster, values);
  return { data: joined, shape: [wanted.length, joined.length / wanted.length || 0] };
}

/** Returns the weighted accuracy or R² of a model's predictions, [rows, outputs]. */
export function scoreValues(
  values: Matrix,
  { target, weights }: Pick<Dataset<AnyTarget>, 'target' | 'weights'>,
): number {
  return scorerFor(taskOf(target)).score(
    targetToArray(target),
    values,
    scorerOptions(target, weights),
  );
}

/** Reports the last round and its validation score, for a model that cannot predict before then. */
export async function reportFinalRound(
  predictor: Predictor,
  rounds: number,
  session: FitSession,
  validation?: Dataset<AnyTarget>,
): Promise<void> {
  await session.progress.report(rounds, rounds, {
    validation:
      validation &&
      scoreValues(await valuesDuringFit(predictor, validation.x, session), validation),
  });
}
