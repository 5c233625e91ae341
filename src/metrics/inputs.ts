// Reads and validates the arguments that the metrics share.
import { invalidData, show } from '../core/errors.js';
import { sum } from '../core/math.js';
import { perRow, type Rules, rule } from '../core/options.js';
import { compareLabels } from '../data/cells.js';
import { readNumbers } from '../data/targets.js';
import type { Label, Target } from '../data/types.js';
import { openValuesSync, readLabel, type Values } from '../data/values.js';
import { readWeights } from '../data/weights.js';

/** Options of the metrics that can weight rows. */
export interface MetricOptions {
  /** A weight for each row. Default: every row weighs 1. */
  readonly sampleWeight?: Target<number>;
}

/** Options of the metrics that need the list of classes. */
export interface ClassMetricOptions extends MetricOptions {
  /** The classes, in the order of any score columns. Default: the labels that occur, ascending. */
  readonly classes?: readonly Label[];
}

export const METRIC_RULES: Rules<MetricOptions> = { sampleWeight: perRow };
export const CLASS_METRIC_RULES: Rules<ClassMetricOptions> = {
  ...METRIC_RULES,
  classes: rule('an array of labels', Array.isArray),
};

interface Pair {
  readonly truth: Values;
  readonly predicted: Values;
  readonly weights: Float64Array;
}

function checkHasRows(rows: number): void {
  if (rows === 0) throw invalidData('A score needs at least one row.');
}

export function openPair(yTrue: unknown, yPred: unknown, { sampleWeight }: MetricOptions): Pair {
  const truth = openValuesSync(yTrue, 'yTrue');
  const open = (given: unknown, name: string): Values =>
    openValuesSync(given, name, truth.rows, 'yTrue');
  checkHasRows(truth.rows);
  const weights = sampleWeight
    ? readWeights(open(sampleWeight, 'sampleWeight'))
    : new Float64Array(truth.rows).fill(1);
  if (sum(weights) === 0) throw invalidData('Every row has weight 0.');
  return { truth, predicted: open(yPred, 'yPred'), weights };
}

export function labelsOf(values: Values): Label[] {
  return Array.from({ length: values.rows }, (_, row) => readLabel(values, row));
}

export function columnsOf(values: Values): readonly Float64Array[] {
  return readNumbers(values, { count: values.rows }).columns;
}

export function distinctLabels(labels: readonly Label[]): Label[] {
  return [...new Set(labels)].sort(compareLabels);
}

export function classIndices(labels: readonly Label[], classes: readonly Label[]): Int32Array {
  const known = new Map(classes.map((label, index) => [label, index]));
  return Int32Array.from(labels, (label, row) => {
    const index = known.get(label);
    if (index !== undefined) return index;
    throw invalidData(`Row ${row} has label ${show(label)}, which is not among the classes.`);
  });
}

/**
 * Returns each row's class index, and a column of scores for each class. A single column of
 * predictions scores the second of two classes.
 */
export function scoresByClass(
  { truth, predicted }: Pair,
  given?: readonly Label[],
): { classes: readonly Label[]; labels: Int32Array; columns: readonly Float64Array[] } {
  const labels = labelsOf(truth);
  const columns = columnsOf(predicted);
  const width = given?.length === 1 ? 1 : Math.max(columns.length, 2);
  const present = distinctLabels(labels);
  // A small sample may lack a class, but booleans and the labels 0, 1, 2 … imply their columns.
  const implied = [[false, true], Array.from({ length: width }, (_, index) => index)].find(
    (all: Label[]) => all.length === width && present.every((label) => all.includes(label)),
  );
  const classes = given ?? implied ?? present;
  if (classes.length !== width || (width === 1 && columns.length > 1)) {
    throw invalidData(
      `yPred has scores for ${width} classes, but there are ${classes.length}. Pass the model's classes as option classes.`,
    );
  }
  const both =
    columns.length < width ? [columns[0].map((score) => 1 - score), columns[0]] : columns;
  return { classes, labels: classIndices(labels, classes), columns: both };
}

export function weightedMean(weights: Float64Array, term: (row: number) => number): number {
  return sum(weights.map((weight, row) => weight * term(row))) / sum(weights);
}
