// The `tfjs-ensemble/table` entry: the table reader, for text or bytes in any runtime.
import { EnsembleError, show } from '../core/errors.js';
import { checkOptions, type Rules, rule } from '../core/options.js';
import { createMemoryStore } from './cell-store.js';
import { gatherColumns, namesForCaller, type ParsedTable, type TableColumn } from './columns.js';
import { fileOfBlob } from './file.js';
import { describePossibleIds, reasonToLeaveOut } from './leave-out.js';
import { parseFile } from './open.js';
import { TABLE_RULES } from './options.js';
import { describeAlikeCategories } from './remarks.js';
import type { TableOptions } from './types.js';

export { type LabelledTable, type TakeTargetOptions, takeTarget } from './take-target.js';
export type { ParsedTable, TableColumn };

/** The options of `parseTable`. */
export interface ParseTableOptions extends TableOptions {
  /** A file name, whose ending gives the format. Default: the name of a `File`, or else CSV. */
  readonly name?: string;
}

const RULES: Rules<ParseTableOptions> = {
  ...TABLE_RULES,
  name: rule('a file name', (value) => typeof value === 'string'),
};

function toBlob(data: unknown): Blob {
  if (data instanceof Blob) return data;
  if (typeof data === 'string' || data instanceof ArrayBuffer || ArrayBuffer.isView(data))
    return new Blob([data as BlobPart]);
  throw new EnsembleError(
    'INVALID_DATA',
    `parseTable needs text, bytes or a Blob; received ${show(data)}.`,
  );
}

/**
 * Reads a table from text or bytes by the rules of `readTable`. It needs nothing of Node.
 * Where another option could get past a fault in the file, the error has `remedies`: a list of
 * options to offer the user, such as `[{ decimal: '.' }, { decimal: ',' }]`.
 *
 * @param data The contents of a file in any format that `readTable` reads, such as a picked `File`.
 * @param options Those of `readTable`, and the `name` that gives the format.
 * @example
 * ```js
 * const table = await parseTable('age;job\n25;clerk\n55;pilot\n');
 * table.schema.map(({ type }) => type); // ['number', 'category']
 * await model.predict(table);
 * ```
 */
export async function parseTable(
  data: string | Blob | ArrayBuffer | ArrayBufferView,
  options: ParseTableOptions = {},
): Promise<ParsedTable> {
  const { name, ...given } = checkOptions('parseTable', RULES, options);
  const blob = toBlob(data);
  // Text is already decoded, whatever its file's encoding was.
  const rest = typeof data === 'string' ? { ...given, encoding: undefined } : given;
  const file = fileOfBlob(blob, name ?? (blob as Partial<File>).name ?? '');
  const table = await parseFile(file, rest, createMemoryStore);
  const names = namesForCaller(table, rest);
  return {
    columns: await gatherColumns(table, rest),
    schema: table.schema.map((column) => {
      const leaveOut = reasonToLeaveOut(column, table);
      return { ...column, name: names.get(column.name) ?? '', ...(leaveOut && { leaveOut }) };
    }),
    notes: [
      ...table.notes,
      ...(rest.like
        ? []
        : [
            ...describeAlikeCategories(table, names.keys()),
            ...describePossibleIds(table, names.keys()),
          ]),
    ],
  };
}
