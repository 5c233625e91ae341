import type { ColumnData, SchemaTree } from 'hyparquet';
import { chooseFields, chunksOf, type TypedField } from './typed-columns.js';
import type { Chunk, ReadContext } from './types.js';
import { unreadable } from './unreadable.js';

function describe({ element, children }: SchemaTree): TypedField {
  return {
    name: element.name,
    isScalar: children.length === 0 && element.repetition_type !== 'REPEATED',
    isText: element.type === 'BYTE_ARRAY' && element.converted_type !== 'DECIMAL',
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

/** Reads a Parquet file, holding one row group in memory at a time. */
export async function* readParquet(context: ReadContext): AsyncGenerator<Chunk> {
  const [parquet, { compressors }] = await Promise.all([
    import('hyparquet'),
    import('hyparquet-compressors'),
  ]);
  const fail = (error: unknown): never => {
    throw unreadable(error, 'Parquet');
  };
  const file = await parquet.asyncBufferFromFile(context.path);
  const metadata = await parquet.parquetMetadataAsync(file).catch(fail);
  const fields = parquet.parquetSchema(metadata).children.map(describe);
  const names = chooseFields(fields, context).map((index) => fields[index].name);
  let firstRow = 0;
  for (const group of metadata.row_groups) {
    const [rowStart, rows] = [firstRow, Number(group.num_rows)];
    firstRow += rows;
    if (rows === 0) continue;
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
    yield* chunksOf(names, rows, (column, start, end) =>
      slicePages(pages.get(names[column]) ?? [], rowStart + start, rowStart + end),
    );
    context.onProgress(firstRow / Number(metadata.num_rows));
  }
}
