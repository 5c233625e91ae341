// Reads a table's rows as examples: features, a target, and optionally a weight and a group.

import type { Cluster } from '../core/cluster.js';
import { EnsembleError, invalidData, show } from '../core/errors.js';
import { gather } from '../core/gather.js';
import { sum } from '../core/math.js';
import { timeUnits, withTimeUnit } from '../data/arrow.js';
import { toScalar } from '../data/cells.js';
import { type Origin, origins, withOrigin } from '../data/reading.js';
import type { Cell, Label } from '../data/types.js';
import type { Table, TableBatch } from '../table/types.js';
import type { Roles } from './flags.js';
import type { RowFilter } from './split.js';

/** Maps each feature's name to the name of its column in the file. */
export type FeatureColumns = ReadonlyMap<string, string>;

/** A table, with the columns that hold its features, target, weights and groups. */
export interface Labelled extends Roles {
  readonly table: Table;
  readonly features: FeatureColumns;
  /** If it is set, the table's batches have only this rank's rows. */
  readonly cluster?: Cluster;
}

export interface Examples {
  readonly xs: { readonly columns: Record<string, ArrayLike<Cell>> };
  readonly ys: ArrayLike<Label>;
  readonly sampleWeight?: ArrayLike<number>;
  readonly group?: ArrayLike<Label>;
  readonly time?: ArrayLike<number>;
  /** Each example's row number in the table. */
  readonly rows: ArrayLike<number>;
}

export function featuresOf({ columns }: TableBatch, features: FeatureColumns): Examples['xs'] {
  return { columns: Object.fromEntries([...features].map(([name, at]) => [name, columns[at]])) };
}

function gatherNumbers(from: Float64Array, picks: Int32Array, to: Float64Array): Float64Array {
  const count = picks.length;
  for (let at = 0; at < count; at++) to[at] = from[picks[at]];
  return to.subarray(0, count);
}

function gatherCells(from: ArrayLike<Cell>, picks: Int32Array): Cell[] {
  const to = new Array<Cell>(picks.length);
  for (let at = 0; at < picks.length; at++) to[at] = from[picks[at]];
  return to;
}

function pickRows(data: Labelled, batch: TableBatch, wanted: RowFilter): Int32Array {
  const [targets, weights, groups] = [data.target, data.weight, data.group].map((name) =>
    name === undefined ? undefined : batch.columns[name],
  );
  const refuse = (row: number, name = '', expects: string): never => {
    const cell = toScalar(batch.columns[name][row]);
    throw invalidData(
      `At ${data.table.locate(batch.firstRow + row)}, column ${show(name)} must hold ${expects}; ` +
        `it is ${Number.isNaN(cell) ? 'missing' : show(cell)}.`,
    );
  };
  const picks = new Int32Array(batch.rows);
  let count = 0;
  for (let row = 0; row < batch.rows; row++) {
    const target = toScalar(targets?.[row]) as Label;
    if (Number.isNaN(target)) continue;
    if (target === Infinity || target === -Infinity) refuse(row, data.target, 'a finite target');
    if (weights) {
      const weight = weights[row] as number;
      if (!(weight >= 0 && weight < Infinity)) refuse(row, data.weight, 'a weight of at least 0');
      if (weight === 0) continue;
    }
    const group = groups && toScalar(groups[row]);
    if (Number.isNaN(group)) refuse(row, data.group, 'a group');
    if (wanted(target, group)) picks[count++] = row;
  }
  return picks.subarray(0, count);
}

/**
 * Yields the `wanted` rows, skipping rows with no target or with weight 0. Buffers are reused, so a
 * batch is valid only until the next batch is read.
 */
export async function* readExamples(data: Labelled, wanted: RowFilter): AsyncGenerator<Examples> {
  const buffers = new Map<string, Float64Array>();
  for await (const batch of data.table.batches()) {
    const picks = pickRows(data, batch, wanted);
    if (picks.length === 0) continue;
    const pick = (name: string): ArrayLike<Cell> => {
      const from = batch.columns[name];
      if (!(from instanceof Float64Array)) return gatherCells(from, picks);
      const spare = buffers.get(name);
      const to = spare && spare.length >= picks.length ? spare : new Float64Array(batch.rows);
      buffers.set(name, to);
      return withTimeUnit(gatherNumbers(from, picks, to), timeUnits.get(from));
    };
    const take = <Value extends Cell>(name: string): ArrayLike<Value> =>
      pick(name) as ArrayLike<Value>;
    const columns = Object.fromEntries([...data.features].map(([name, at]) => [name, take(at)]));
    yield {
      xs: { columns: withOrigin(columns, data.table.origin) },
      ys: take<Label>(data.target),
      sampleWeight: data.weight === undefined ? undefined : take<number>(data.weight),
      group: data.group === undefined ? undefined : take<Label>(data.group),
      time:
        data.time === undefined
          ? undefined
          : Float64Array.from(picks, (row) => Number(batch.columns[data.time as string][row])),
      rows: picks.map((row) => batch.firstRow + row),
    };
  }
}

function append<Value>(all: Value[] | undefined, more?: ArrayLike<Value>): Value[] | undefined {
  if (!more) return undefined;
  const values = all ?? [];
  for (let at = 0; at < more.length; at++) values.push(more[at]);
  return values;
}

/** Concatenates the batches in memory. */
export async function collect(batches: AsyncIterable<Examples>): Promise<Examples> {
  const columns = new Map<string, Cell[]>();
  const [ys, rows]: [Label[], number[]] = [[], []];
  let sampleWeight: number[] | undefined;
  let group: Label[] | undefined;
  let time: number[] | undefined;
  let origin: Origin | undefined;
  for await (const batch of batches) {
    for (const [name, cells] of Object.entries(batch.xs.columns)) {
      columns.set(name, withTimeUnit(append(columns.get(name), cells) ?? [], timeUnits.get(cells)));
      origin ??= origins.get(cells);
    }
    append(ys, batch.ys);
    append(rows, batch.rows);
    sampleWeight = append(sampleWeight, batch.sampleWeight);
    group = append(group, batch.group);
    time = append(time, batch.time);
  }
  return {
    xs: { columns: withOrigin(Object.fromEntries(columns), origin) },
    ys,
    sampleWeight,
    group,
    time,
    rows,
  };
}

/**
 * Rethrows `error`, replacing a row number among the `given` rows with its place in the file. With a
 * `cluster`, every rank must call this, since the row may be any rank's.
 */
export async function locateError(
  error: unknown,
  { table, target }: Pick<Labelled, 'table'> & { target?: string },
  given: AsyncIterable<Pick<Examples, 'rows'>> | Iterable<Pick<Examples, 'rows'>>,
  cluster?: Cluster,
): Promise<never> {
  const match =
    error instanceof EnsembleError && /\b[Rr]ow (\d+) of (y\b|yTrue)?/.exec(error.message);
  if (!match) throw error;
  const batches: ArrayLike<number>[] = [];
  for await (const { rows } of given) batches.push(rows);
  const counts = gather(cluster, sum(batches.map(({ length }) => length)));
  const startOf = (rank = 0): number => sum(counts.slice(0, rank));
  // The rank that failed counts rows from its own first one.
  const failed = /^On rank (\d+)/.exec(error.message)?.[1] ?? cluster?.rank ?? 0;
  let position = Number(match[1]) + startOf(Number(failed)) - startOf(cluster?.rank);
  let own: string | undefined;
  for (const rows of batches) {
    if (position >= 0 && position < rows.length) own = table.locate(rows[position]);
    position -= rows.length;
  }
  const place = gather(cluster, own).find(Boolean);
  if (!place) throw error;
  const text = `${place} of ${match[2] ? `column ${show(target)}` : ''}`;
  throw new EnsembleError(
    error.code,
    error.message.replace(match[0], () => text),
    { cause: error },
  );
}
