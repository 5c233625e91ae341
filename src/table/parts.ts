// Reads several files, or this rank's share of them, as one table. Each part is parsed by itself. What
// they all found is then put together to infer the columns' types, as if they were one file.
import type { Cluster } from '../core/cluster.js';
import { invalidData, rethrowFrom, show } from '../core/errors.js';
import { gather } from '../core/gather.js';
import { sum } from '../core/math.js';
import type { CellStore } from './cell-store.js';
import { Column } from './column.js';
import { ColumnStats } from './column-stats.js';
import { ReadContext } from './context.js';
import type { ExampleCell } from './evidence.js';
import { EmptyFile, fileOfBlob, type TableFile } from './file.js';
import { inferFormats } from './infer-formats.js';
import { listNames } from './names.js';
import { checkHasRows, settle, tableOf } from './open.js';
import { Pass } from './pass.js';
import type { OpenOptions, Table, TableBatch } from './types.js';

const placeIn = ({ context, locate }: Pass, row: number): string =>
  `${locate(row)} of ${context.file.name}`;

/** What the first pass over a part found, as plain data that can go to the other ranks. */
function findingsOf(pass: Pass) {
  const {
    file,
    seen,
    unnamed,
    typedText,
    typedTimes,
    delimiter,
    header,
    countsDays,
    hasOptionalNames,
    namedIndex,
    notes,
  } = pass.context;
  const places = new Map<number, string>();
  const columns = new Map(pass.columns.map(({ name, evidence }) => [name, evidence.facts]));
  for (const { row } of pass.columns.flatMap(({ evidence }) => evidence.examples))
    places.set(row, placeIn(pass, row));
  const layout = { delimiter, header, namedIndex };
  return {
    name: file.name,
    rows: pass.rows,
    seen,
    unnamed,
    typedText,
    typedTimes,
    countsDays,
    hasOptionalNames,
    layout,
    notes,
    columns,
    places,
  };
}
type Findings = ReturnType<typeof findingsOf>;

/** What a part holds once its cells have been read in the table's formats. */
function contentsOf({ rows, columns, stats, context: { file, skipped } }: Pass) {
  return {
    rows,
    skipped: {
      count: skipped.count,
      places: skipped.places.map((place) => `${place} of ${file.name}`),
    },
    columns: new Map(
      columns.map(({ name, levels }, at) => [
        name,
        { levels: levels.facts, stats: stats[at].facts },
      ]),
    ),
  };
}

function checkSameColumns(parts: readonly Findings[]): void {
  const named = ({ columns, unnamed }: Findings): string[] =>
    [...columns.keys()].filter((name) => !unnamed.has(name));
  const fixed = parts.filter(({ hasOptionalNames }) => !hasOptionalNames);
  if (fixed.length === 0) return;
  const pairs = [
    ...fixed.map((part) => [fixed[0], part]),
    ...parts.map((part) => [part, fixed[0]]),
  ];
  for (const [has, lacks] of pairs) {
    const extra = named(has).find((name) => !lacks.columns.has(name));
    if (extra === undefined) continue;
    throw invalidData(
      `${has.name} has column ${show(extra)}, but ${lacks.name} has ${listNames(named(lacks))}. ` +
        'Give the files the same columns, or choose some with the columns option.',
    );
  }
}

/** A file with semicolons may well mean 1234 by 1.234, whatever a file with commas proves. */
function checkSameMarks(parts: readonly Findings[], { decimal }: OpenOptions): void {
  const other = parts.find(({ layout: { delimiter = ';' } }) => delimiter !== ';');
  for (const { layout, columns, places } of decimal || !other ? [] : parts) {
    const marks = [...columns.values()].map((evidence) => evidence.decimal);
    const doubt = marks.find(({ ambiguous }) => ambiguous)?.ambiguous;
    if (layout.delimiter !== ';' || !doubt || marks.some(({ proofs }) => proofs.size > 0)) continue;
    throw invalidData(
      `${show(doubt.text)} at ${places.get(doubt.row)} could have either decimal mark, and ${other?.name} ` +
        'has another delimiter. Set the decimal option, or save the files alike.',
    );
  }
}

/** Makes the context and the columns that one pass over all the parts' rows would have. */
function combine(
  parts: readonly Findings[],
  options: OpenOptions,
): { context: ReadContext; columns: Column[]; locate: (row: number) => string } {
  const context = new ReadContext(fileOfBlob(new Blob(), parts[0].name), options);
  context.choose([...new Set(parts.flatMap(({ seen }) => [...seen]))]);
  context.checkNames();
  Object.assign(context, parts[0].layout);
  const places = new Map<number, string>();
  const locate = (row: number): string => places.get(row) ?? `row ${row + 1}`;
  const columns = new Map<string, Column>();
  let firstRow = 0;
  for (const part of parts) {
    for (const key of ['unnamed', 'typedText', 'notes'] as const)
      for (const each of part[key]) context[key].add(each);
    for (const [name, unit] of part.typedTimes) context.typedTimes.set(name, unit);
    context.countsDays ||= part.countsDays;
    for (const [row, place] of part.places) places.set(firstRow + row, place);
    const shift = ({ text, row }: ExampleCell): ExampleCell => ({ text, row: firstRow + row });
    for (const [name, facts] of part.columns) {
      const column = columns.get(name) ?? new Column(name, {}, context, locate);
      columns.set(name, column);
      column.evidence.absorb(facts, shift);
    }
    firstRow += part.rows;
  }
  return { context, columns: [...columns.values()], locate };
}

async function* batchesOf(
  passes: readonly Pass[],
  start: number,
  columns: readonly Column[],
  batchRows: number,
): AsyncGenerator<TableBatch> {
  let before = start;
  for (const pass of passes) {
    const indices = new Map(pass.columns.map(({ name }, index) => [name, index]));
    const absent = columns.filter(({ name }) => !indices.has(name));
    for await (const batch of pass.batches(
      columns.flatMap(({ name }) => indices.get(name) ?? []),
      batchRows,
    )) {
      for (const { name, format } of absent)
        batch.columns[name] =
          format.type === 'number'
            ? new Float64Array(batch.rows).fill(NaN)
            : new Array(batch.rows).fill(null);
      yield { ...batch, firstRow: before + batch.firstRow };
    }
    before += pass.rows;
  }
}

/** The table's `rows` and `schema` are those of all ranks. Its batches have only this rank's `files`. */
export async function parseParts(
  files: readonly TableFile[],
  options: OpenOptions,
  createStore: () => CellStore,
  cluster?: Cluster,
): Promise<Table> {
  const passes: Pass[] = [];
  const close = async (): Promise<void> => {
    for (const { store } of passes) store.close();
  };
  const bytes = sum(files.map(({ size }) => size));
  const startPass = (index: number): Pass => {
    const before = sum(files.slice(0, index).map(({ size }) => size));
    const onProgress = (read: number): void =>
      options.onProgress?.((before + read * files[index].size) / bytes);
    passes[index] = new Pass(
      new ReadContext(files[index], { ...options, onProgress }, true),
      createStore(),
    );
    return passes[index];
  };
  try {
    for (const [index, { name, size }] of files.entries()) {
      const pass = startPass(index);
      if (size === 0) continue;
      await pass
        .read(new Map())
        .catch((error) => error instanceof EmptyFile || rethrowFrom(name)(error));
    }
    // A file with no rows, as Spark writes for an empty partition, has no say.
    const parts = gather(cluster, passes.map(findingsOf))
      .flat()
      .filter(({ rows }) => rows > 0);
    if (parts.length === 0) throw invalidData('The files have no rows of data.');
    checkSameColumns(parts);
    checkSameMarks(parts, options);
    const { context, columns, locate } = combine(parts, options);
    const formats = inferFormats(columns, context, locate);
    const byName = new Map(
      columns.map((column, at) => [column.name, Object.assign(column.format, formats[at])]),
    );
    for (const [index, { name }] of files.entries())
      await settle(
        passes[index],
        () => byName,
        () => startPass(index),
      ).catch(rethrowFrom(name));

    const contents = gather(cluster, passes.map(contentsOf));
    const stats = columns.map(() => new ColumnStats(0));
    for (const part of contents.flat()) {
      context.skipped.absorb(part.skipped);
      for (const [at, { name, levels }] of columns.entries()) {
        const own = part.columns.get(name);
        if (!own) continue;
        levels.absorb(own.levels);
        stats[at].absorb(own.stats);
      }
    }
    const rowsOf = (ranks: typeof contents): number => sum(ranks.flat().map(({ rows }) => rows));
    const start = rowsOf(contents.slice(0, cluster?.rank ?? 0));
    const stored = {
      ...{ context, columns, stats, close, rows: rowsOf(contents) },
      batches: (kept: readonly number[], batchRows: number) =>
        batchesOf(
          passes,
          start,
          kept.map((at) => columns[at]),
          batchRows,
        ),
      locateStored(row: number): string {
        let own = row - start;
        for (const pass of passes) {
          if (own >= 0 && own < pass.rows) return placeIn(pass, pass.sourceRow(own));
          own -= pass.rows;
        }
        return `row ${row + 1}`;
      },
    };
    checkHasRows(stored);
    return tableOf(stored, formats, context.notes);
  } catch (error) {
    await close();
    throw error;
  }
}
