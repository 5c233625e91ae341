// The first pass over a stream: it infers the features, and samples rows to compute bin edges from.

import type { Share } from '../../core/cluster.js';
import { type EnsembleError, invalidData, show } from '../../core/errors.js';
import { clamp, spans } from '../../core/math.js';
import { type Random, randomStream } from '../../core/random.js';
import { SAMPLE_ROWS } from '../bins.js';
import { isDate, toCategory, toScalar } from '../cells.js';
import { withDerived } from '../choose-derived.js';
import { Encoder } from '../encoder.js';
import { NewCategories } from '../new-categories.js';
import type { Origin } from '../reading.js';
import { inputRow, type RowSelection } from '../rows.js';
import {
  categoryFeature,
  checkColumnCount,
  countCategory,
  findColumns,
  type SchemaOptions,
  sumCounts,
} from '../schema.js';
import { openSource, type Source, type SourceColumn } from '../source.js';
import type { Feature, Label, Matrix } from '../types.js';

/** The sample has at most this many cells, so a wide table's sample has fewer rows. */
const SAMPLE_CELLS = 2 ** 24;
const MIN_SAMPLE_ROWS = 4096;
/** Up to this many distinct numbers are counted per column, in case later text makes it categorical. */
const MAX_COUNTED_NUMBERS = 2 ** 13;

class ColumnSummary {
  readonly name: string;
  /** [capacity] the column's value in each slot of the reservoir. */
  readonly sample: Float64Array;
  type: Feature['type'];
  counts?: Map<Label, number> = new Map();

  constructor(name: string, isMarked: boolean, capacity: number, filled: number) {
    this.name = name;
    this.type = isMarked ? 'category' : 'number';
    this.sample = new Float64Array(capacity).fill(NaN, 0, filled);
  }

  count(column: SourceColumn, rows: RowSelection, firstRow: number): void {
    for (let position = 0; position < rows.count; position++) {
      if (column.numeric && !this.counts) return;
      const row = inputRow(rows, position);
      const cell = column.read(row);
      if (typeof cell === 'string' || typeof cell === 'boolean') {
        if (!this.counts) throw this.lateCategory(cell, firstRow + row);
        this.type = 'category';
      } else if (this.type === 'number' && isDate(cell)) this.type = 'date';
      const { counts } = this;
      const value = toCategory(cell);
      if (!counts || value === undefined || Number.isNaN(value)) continue;
      countCategory(counts, value, this.name, firstRow + row);
      if (this.type !== 'category' && counts.size > MAX_COUNTED_NUMBERS) this.counts = undefined;
    }
  }

  feature(options: SchemaOptions, rows: number): Feature {
    const { name, type, counts } = this;
    return type === 'category' && counts
      ? categoryFeature(name, counts, options, rows)
      : { name, type };
  }

  /** Takes the type and the counts that one reader of all the ranks' rows would have. */
  combine(parts: readonly Pick<ColumnSummary, 'type' | 'counts'>[]): void {
    const types = parts.map(({ type }) => type);
    this.type =
      types.find((type) => type === 'category') ??
      types.find((type) => type === 'date') ??
      'number';
    if (this.type !== 'category') return;
    const counts = parts.flatMap((part) => part.counts ?? []);
    if (counts.length < parts.length)
      throw invalidData(
        `Column ${show(this.name)} holds text on one rank, and many numbers on another. Name it in categoricalFeatures.`,
      );
    this.counts = sumCounts(counts);
  }

  private lateCategory(cell: Label, row: number): EnsembleError {
    return invalidData(
      `Row ${row} of column ${show(this.name)} holds ${show(cell)}, after more than ` +
        `${MAX_COUNTED_NUMBERS} distinct numbers. Use null for a missing value, or name the ` +
        'column in categoricalFeatures.',
    );
  }
}

export class StreamSummary {
  private readonly options: SchemaOptions;
  private readonly known?: Encoder;
  private readonly added?: NewCategories;
  private readonly random: Random;
  private readonly columns = new Map<string, ColumnSummary>();
  /** The features of `known` that no batch has had. */
  private readonly absent: Set<string>;
  /** [capacity] each sampled row's position among the stream's rows of nonzero weight. */
  private positions = new Int32Array();
  private rows = 0;
  /** The first batch's form, named or a number of unnamed columns, which every batch must share. */
  private form?: string;
  /** The file that the batches are from, if any. */
  origin?: Origin;

  /** With `known`, the features are those of an existing model. */
  constructor(options: SchemaOptions, seed: number, known?: Encoder) {
    this.options = options;
    this.known = known;
    this.added = known && new NewCategories(known);
    this.random = randomStream(seed, 'bins');
    this.absent = new Set(known?.given.map(({ name }) => name));
  }

  async add(source: Source, rows: RowSelection): Promise<void> {
    const form = source.positional ? `${source.positional.length} values` : 'named columns';
    this.form ??= form;
    this.origin ??= source.origin;
    if (form !== this.form) {
      throw invalidData(`Row ${source.firstRow} of x has ${form}, but row 0 has ${this.form}.`);
    }
    for (const name of this.absent) {
      if (source.positional || source.column(name)) this.absent.delete(name);
    }
    if (rows.count === 0) return;
    if (!this.known) return this.addRows(source, rows);
    this.added?.add(source, rows);
    const coded = await this.known.encode(source, { absentFeatures: 'missing' }, rows);
    this.addRows(openSource(coded), { count: rows.count });
  }

  /** Draws for the rows of the ranks before this one, so that the sample is that of one process. `width` is the first batch's. */
  startAt({ start }: Share, width: number): void {
    this.openReservoir(this.known?.features.length ?? width);
    this.skip(start);
  }

  /** Puts the ranks' summaries together, once each has added all its rows. */
  gather({ cluster, start, end, rows }: Share): void {
    this.skip(rows - end);
    const slots = this.positions
      .subarray(0, rows)
      .map((position, slot) => (position >= start && position < end ? slot : -1))
      .filter((slot) => slot >= 0);
    const columns = [...this.columns.values()].map(({ name, type, counts }) => ({
      name,
      type,
      counts,
    }));
    const parts = cluster.gather({
      slots,
      columns,
      form: this.form,
      absent: this.absent,
      origin: this.origin,
    });
    if (new Set(parts.flatMap(({ form }) => form ?? [])).size > 1)
      throw invalidData('The ranks have different columns.');
    this.origin ??= parts.find(({ origin }) => origin)?.origin;
    this.added?.gather(cluster);
    for (const name of this.absent)
      if (parts.some(({ absent }) => !absent.has(name))) this.absent.delete(name);
    const own = new Map(this.columns);
    this.columns.clear();
    const described = parts.flatMap((part) => part.columns);
    // One column is sent at a time, so that the sample is never held twice.
    for (const name of new Set(described.map((column) => column.name))) {
      const summary = own.get(name) ?? new ColumnSummary(name, false, this.positions.length, rows);
      const { sample } = summary;
      const drawn = cluster.gather(
        new Float64Array(slots.length).map((_, at) => sample[slots[at]]),
      );
      for (const [rank, values] of drawn.entries())
        for (let at = 0; at < values.length; at++) sample[parts[rank].slots[at]] = values[at];
      summary.combine(described.filter((column) => column.name === name));
      this.columns.set(name, summary);
    }
    const lacking = parts.findIndex(
      (part) => part.slots.length > 0 && part.columns.length < this.columns.size,
    );
    const names = new Set(parts[lacking]?.columns.map(({ name }) => name));
    if (lacking >= 0)
      throw invalidData(
        `Rank ${lacking} has no column ${show([...this.columns.keys()].find((name) => !names.has(name)))}.`,
      );
  }

  /** Returns the encoder and the sample. `weights` has an entry for each row of nonzero weight. */
  finish(weights?: Float32Array): { encoder: Encoder; x: Matrix; weights?: Float32Array } {
    const columns = [...this.columns.values()];
    const positions = this.positions.subarray(0, this.rows);
    const data = new Float64Array(positions.length * columns.length);
    for (const [index, { sample }] of columns.entries()) {
      for (let slot = 0; slot < positions.length; slot++)
        data[slot * columns.length + index] = sample[slot];
    }
    return {
      encoder: this.encoder(columns),
      x: { data, shape: [positions.length, columns.length] },
      weights: weights && Float32Array.from(positions, (position) => weights[position]),
    };
  }

  private encoder(columns: ColumnSummary[]): Encoder {
    const [absent] = this.absent;
    if (absent !== undefined) {
      throw invalidData(`Feature ${show(absent)} is absent from every row of x.`);
    }
    if (this.added) return this.added.encoder;
    const { categoricalFeatures = [], derive } = this.options;
    checkColumnCount(columns.length);
    findColumns('categoricalFeatures', [...this.columns.keys()], categoricalFeatures);
    const features = columns.map((column) => column.feature(this.options, this.rows));
    const someTimes = (column: number): Float64Array =>
      columns[column].sample.subarray(0, this.rows);
    return new Encoder(
      derive === 'auto' ? withDerived(features, someTimes) : features,
      this.origin?.reading,
    );
  }

  private addRows(source: Source, rows: RowSelection): void {
    this.addColumns(source.names(rows));
    const picks = this.drawSlots(rows);
    for (const [index, summary] of [...this.columns.values()].entries()) {
      const column = source.positional?.[index] ?? source.column(summary.name);
      if (column && !this.known) summary.count(column, rows, source.firstRow);
      const { floats, step = 1 } = column ?? {};
      for (let at = 0; at < picks.length; at += 2) {
        const value = floats ? floats[picks[at] * step] : toScalar(column?.read(picks[at]));
        summary.sample[picks[at + 1]] = typeof value === 'number' ? value : NaN;
      }
    }
  }

  private openReservoir(width: number): void {
    this.positions = new Int32Array(
      clamp(Math.floor(SAMPLE_CELLS / width), MIN_SAMPLE_ROWS, SAMPLE_ROWS),
    );
  }

  private skip(rows: number): void {
    for (const [start, end] of spans(rows, SAMPLE_ROWS)) this.drawSlots({ count: end - start });
  }

  private addColumns(names: readonly string[]): void {
    const { columns } = this;
    const added = names.filter((name) => !columns.has(name));
    if (added.length > 0) checkColumnCount(columns.size + added.length);
    if (this.positions.length === 0) this.openReservoir(names.length);
    const marks = this.options.categoricalFeatures ?? [];
    for (const name of added) {
      const isMarked = marks.includes(name) || marks.includes(columns.size);
      columns.set(name, new ColumnSummary(name, isMarked, this.positions.length, this.rows));
    }
  }

  /**
   * Reservoir sampling (Vitter, 1985, Algorithm R). Returns flat pairs of a batch's row and the
   * slot that it takes. Until the reservoir is full, it holds every row in order.
   */
  private drawSlots(rows: RowSelection): number[] {
    const { positions } = this;
    const picks: number[] = [];
    for (let position = 0; position < rows.count; position++) {
      const seen = this.rows++;
      // The nth row replaces a random slot with probability capacity / n.
      const slot = seen < positions.length ? seen : Math.floor(this.random() * this.rows);
      if (slot >= positions.length) continue;
      positions[slot] = seen;
      picks.push(inputRow(rows, position), slot);
    }
    return picks;
  }
}
