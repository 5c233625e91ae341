// A model's outputs as base values plus a contribution from each column, and how those pass through a function.
import type { Matrix } from '../data/types.js';

export interface Contributions {
  /** [outputs] */
  readonly base: readonly number[];
  /** [row][output][column] */
  readonly values: number[][][];
}

/** Contributions, with the [rows, outputs] values that they add up to, free of their rounding. */
export interface Explained extends Contributions {
  readonly outputs: Matrix;
}

/** The rows that `combine` is given at once take about this many cells. */
const CELLS_PER_CALL = 2 ** 18;

/**
 * Returns the contributions to `combine`'s outputs, given those to its inputs. The columns' contributions are
 * added to the inputs one by one, and each column gets the change in the outputs that it made, as the mean of
 * the first-to-last and last-to-first orders. These add up to the output. They are the Shapley values of that game
 * if `combine` is linear or quadratic.
 *
 * With `passed`, `combine` also gets the rows' own cells, each missing until its column is added.
 */
export function through(
  inputs: readonly Explained[],
  columns: number,
  combine: (inputs: Matrix[], cells: Matrix) => Matrix,
  passed?: Matrix,
): Contributions {
  const rows = inputs[0].values.length;
  const steps = columns + 1;
  const allocate = (count: number): Matrix[] =>
    [...inputs.map(({ base }) => base.length), passed ? columns : 0].map((width) => ({
      data: new Float64Array(count * width).fill(NaN),
      shape: [count, width],
    }));
  const call = (all: Matrix[]): Matrix => combine(all.slice(0, -1), all[inputs.length]);
  const start = allocate(1);
  for (const [index, { base }] of inputs.entries()) start[index].data.set(base);
  const cellsPerRow = 2 * steps * start.reduce((total, { data }) => total + data.length, 0);
  const base = Array.from(call(start).data);
  const values: number[][][] = [];

  for (let first = 0; first < rows; first = values.length) {
    const count = Math.min(Math.ceil(CELLS_PER_CALL / cellsPerRow), rows - first);
    // Each row has two paths of `steps` points, from the base values to its own.
    const points = allocate(2 * count * steps);
    for (let path = 0; path < 2 * count; path++) {
      const row = first + (path >> 1);
      const columnAt = (step: number): number => (path % 2 ? columns - step : step - 1);
      for (const [index, input] of inputs.entries()) {
        const {
          data,
          shape: [, width],
        } = points[index];
        for (let k = 0; k < width; k++) {
          let value = input.base[k];
          for (let step = 0; step < columns; step++) {
            data[(path * steps + step) * width + k] = value;
            value += input.values[row][k][columnAt(step + 1)];
          }
          data[(path * steps + columns) * width + k] = input.outputs.data[row * width + k];
        }
      }
      const { data } = points[inputs.length];
      for (let step = 1; passed && step < steps; step++) {
        const at = (path * steps + step) * columns;
        data.copyWithin(at, at - columns, at);
        data[at + columnAt(step)] = passed.data[row * columns + columnAt(step)];
      }
    }
    const {
      data,
      shape: [, width],
    } = call(points);
    const change = (path: number, step: number, k: number): number =>
      data[(path * steps + step) * width + k] - data[(path * steps + step - 1) * width + k];
    for (let path = 0; path < 2 * count; path += 2) {
      values.push(
        base.map((_, k) =>
          Array.from(
            { length: columns },
            (_, j) => (change(path, j + 1, k) + change(path + 1, columns - j, k)) / 2,
          ),
        ),
      );
    }
  }
  return { base, values };
}

/** Adds `weight` times `part` to `total`, in place. */
export function addTo(
  total: Contributions | undefined,
  part: Contributions,
  weight: number,
): Contributions {
  const values = total?.values ?? part.values.map((row) => row.map((own) => own.map(() => 0)));
  for (const [row, outputs] of part.values.entries()) {
    for (const [k, own] of outputs.entries())
      for (let column = 0; column < own.length; column++)
        values[row][k][column] += weight * own[column];
  }
  return { base: part.base.map((value, k) => (total?.base[k] ?? 0) + weight * value), values };
}

/** Adds each column's contribution to the column that `targetOf` names, among `columns`. */
export function regrouped(
  { base, values }: Contributions,
  columns: number,
  targetOf: (column: number) => number,
): Contributions {
  const move = (own: number[]): number[] => {
    const moved = new Array<number>(columns).fill(0);
    for (const [column, value] of own.entries()) moved[targetOf(column)] += value;
    return moved;
  };
  return { base, values: values.map((row) => row.map(move)) };
}
