import type { ColumnData, SchemaElement, SchemaTree } from 'hyparquet';
import { timeUnitOf, toMilliseconds } from '../data/arrow.js';
import type { ReadContext } from './context.js';
import type { TableFile } from './file.js';
import { chooseFields, chunksOf, noteIndex, type TypedField } from './typed-columns.js';
import type { Chunk } from './types.js';
import { unreadable } from './unreadable.js';

/** The units of time, in the order of Arrow's `TimeUnit`. Parquet has no seconds. */
const TIME_UNITS = ['', 'MILLIS', 'MICROS', 'NANOS'];

function timeOfDayUnit({
  logical_type: logical,
  converted_type,
}: SchemaElement): number | undefined {
  const name = logical?.type === 'TIME' ? logical.unit : converted_type?.split(/^TIME_/)[1];
  return name && TIME_UNITS.indexOf(name) > 0 ? TIME_UNITS.indexOf(name) : undefined;
}

/** Parquet has no durations. pyarrow and Polars write plain integers, and the unit in an Arrow schema. */
async function durationUnits(base64: string, context: ReadContext): Promise<Map<string, number>> {
  const { RecordBatchReader } = await import('apache-arrow');
  try {
    const bytes = Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));
    const { fields } = RecordBatchReader.from(bytes).open().schema;
    return new Map(
      fields.flatMap(({ name, type }) =>
        timeUnitOf(type) === undefined ? [] : [[name, type.unit]],
      ),
    );
  } catch {
    context.notes.add(
      'The Arrow schema in the file cannot be read, so any durations keep their unit.',
    );
    return new Map();
  }
}

function describe({ element, children }: SchemaTree, timeUnit?: number): TypedField {
  return {
    name: element.name,
    isScalar: children.length === 0 && element.repetition_type !== 'REPEATED',
    isText: element.type === 'BYTE_ARRAY' && element.converted_type !== 'DECIMAL',
    timeUnit,
  };
}

/** Gathers the file's rows [start, end) from the pages of one column. */
function slicePages(pages: readonly ColumnData[], start: number, end: number): ArrayLike<unknown> {
  const parts = pages
    .filter(({ rowStart, rowEnd }) => rowStart < end && rowEnd > start)
    .map(({ columnData, rowStart }) =>
      columnData.slice(Math.max(start - rowStart, 0), end - rowStart),
    );
  const cells = parts.length === 1 ? parts[0] : parts.flatMap((part) => Array.from<unknown>(part));
  if (cells.length !== end - start) throw unreadable('a column has too few rows.', 'Parquet');
  return cells;
}

export async function countGroupRows({ size, slice }: TableFile): Promise<number[]> {
  const { parquetMetadataAsync } = await import('hyparquet');
  const metadata = await parquetMetadataAsync({ byteLength: size, slice }).catch((error) => {
    throw unreadable(error, 'Parquet');
  });
  return metadata.row_groups.map((group) => Number(group.num_rows));
}

/** Reads a Parquet file, holding one row group in memory at a time. */
export async function* readParquet(context: ReadContext): AsyncGenerator<Chunk> {
  const [parquet, { compressors }] = await Promise.all([
    import('hyparquet'),
    import('hyparquet-compressors'),
  ]);
  const fail = (error: unknown): never => {
    throw unreadable(error, 'Parquet');
  };
  const file = { byteLength: context.file.size, slice: context.file.slice };
  const metadata = await parquet.parquetMetadataAsync(file).catch(fail);
  const extra = (name: string): string | undefined =>
    metadata.key_value_metadata?.find(({ key }) => key === name)?.value;
  noteIndex(extra('pandas'), context);
  const trees = parquet.parquetSchema(metadata).children;
  const mayBeDuration = ({ element }: SchemaTree): boolean =>
    element.type === 'INT64' && !element.logical_type && !element.converted_type;
  const arrowSchema = trees.some(mayBeDuration) && extra('ARROW:schema');
  const durations = arrowSchema ? await durationUnits(arrowSchema, context) : undefined;
  const units = trees.map(({ element }) => timeOfDayUnit(element) ?? durations?.get(element.name));
  const fields = trees.map((tree, index) => describe(tree, units[index]));
  const chosen = chooseFields(fields, context);
  const names = chosen.map((index) => fields[index].name);
  let firstRow = 0;
  for (const [index, group] of metadata.row_groups.entries()) {
    const [rowStart, rows] = [firstRow, Number(group.num_rows)];
    firstRow += rows;
    if (rows === 0 || context.file.rowGroups?.includes(index) === false) continue;
    if (context.file.rowGroups) context.rowsBefore ??= rowStart;
    const pages = new Map<string, ColumnData[]>(names.map((name) => [name, []]));
    const onChunk = (page: ColumnData): unknown => pages.get(page.columnName)?.push(page);
    await parquet
      .parquetRead({
        file,
        metadata,
        compressors,
        columns: names,
        rowStart,
        rowEnd: firstRow,
        onChunk,
      })
      .catch(fail);
    yield* chunksOf(names, rows, (column, start, end) => {
      const cells = slicePages(pages.get(names[column]) ?? [], rowStart + start, rowStart + end);
      const unit = units[chosen[column]];
      if (unit === undefined) return cells;
      return Float64Array.from(cells, (cell) => toMilliseconds(Number(cell ?? NaN), unit));
    });
    context.onProgress(firstRow / Number(metadata.num_rows));
  }
}
