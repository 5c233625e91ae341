// Boosting from an offset: a known part of each row's raw output, such as the logarithm of an exposure.
import { invalidData } from '../../core/errors.js';
import { sum } from '../../core/math.js';
import type { Dataset } from '../../data/dataset.js';
import { type AnyTarget, isClassTarget, targetWidth } from '../../data/targets.js';
import { LINKS, type LinkName } from '../../loss/link.js';
import type { Objective } from '../../loss/loss.js';
import { weightedMean } from '../../loss/squared-error.js';

const SCALING_STEPS = 12;

/** Returns [columns][rows], or undefined if the rows have no offset. One value may serve every column. */
export function offsetsOf(
  { offsets }: AnyTarget,
  columns: number,
): readonly Float64Array[] | undefined {
  if (!offsets || offsets.length === columns) return offsets;
  if (offsets.length === 1) return new Array<Float64Array>(columns).fill(offsets[0]);
  throw invalidData(
    `Each row of offset has ${offsets.length} values, but the model has ${columns} raw outputs.`,
  );
}

/** Returns the baseline that suits the targets once the offsets are added to it. */
export function baselineBeside(
  offsets: readonly Float64Array[],
  { target, weights, rows }: Dataset<AnyTarget>,
  usual: readonly number[],
  link: LinkName,
): number[] {
  const baseline = usual.map((value, k) => value - weightedMean(offsets[k], weights));
  if (link === 'identity' || link === 'sorted') return baseline;
  // Iterative scaling: each output's predictions are brought to the sum of its targets.
  const [columns, width] = [baseline.length, targetWidth(target)];
  const totalOf = (value: (row: number) => number): number =>
    sum(new Float64Array(rows).map((_, row) => (weights?.[row] ?? 1) * value(row)));
  const wanted = Array.from({ length: width }, (_, k) =>
    totalOf((row) =>
      isClassTarget(target) ? Number(target.labels[row] === k) : target.columns[k][row],
    ),
  );
  for (let step = 0; step < (link === 'exponential' ? 1 : SCALING_STEPS); step++) {
    const raw = new Float64Array(rows * columns).map(
      (_, at) => baseline[at % columns] + offsets[at % columns][Math.floor(at / columns)],
    );
    const { data } = LINKS[link].apply({ data: raw, shape: [rows, columns] });
    const gaps = wanted.map((total, k) =>
      Math.log(total / totalOf((row) => data[row * width + k])),
    );
    for (const k of baseline.keys()) {
      const gap = columns < width ? gaps[1] - gaps[0] : gaps[k];
      if (Number.isFinite(gap)) baseline[k] += gap;
    }
  }
  return baseline;
}

/** Returns the scores, [columns, rows], before the first tree of a model that has this baseline. */
export function startingScores(
  { initialScores, scales, baseline: usual }: Objective,
  baseline: readonly number[],
  rows: number,
  offsets?: readonly Float64Array[],
): Float32Array {
  const scores = new Float32Array(scales.length * rows);
  for (const [k, scale] of scales.entries()) {
    for (let row = 0; row < rows; row++)
      scores[k * rows + row] =
        initialScores[k] + (baseline[k] - usual[k] + (offsets ? offsets[k][row] : 0)) / scale;
  }
  return scores;
}
