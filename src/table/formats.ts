import { EnsembleError } from '../core/errors.js';
import { readArrow } from './arrow.js';
import type { ReadContext } from './context.js';
import { readCsv } from './csv.js';
import { readJson } from './json.js';
import { readLibsvmTable } from './libsvm.js';
import { readParquet } from './parquet.js';
import type { Chunk } from './types.js';
import { refuseWorkbook } from './unreadable.js';
import { readXlsx } from './xlsx.js';

interface Format {
  readonly name: string;
  readonly ending: RegExp;
  /** Which of the options that are particular to a format it takes. */
  readonly takes?: readonly ('header' | 'sheet')[];
  read(context: ReadContext): AsyncIterable<Chunk>;
}

const DELIMITED_TEXT: Omit<Format, 'ending'> = { name: 'text', takes: ['header'], read: readCsv };
const FORMATS: readonly Format[] = [
  // In a name such as x.parquet.gzip, the last ending is the codec of the pages inside the file.
  {
    name: 'Parquet',
    ending: /\.(?:parquet|parq|pq)(?:\.(?:gz|gzip|snappy|zstd?|lz4|br|brotli))?$/i,
    read: readParquet,
  },
  { name: 'Arrow', ending: /\.(?:arrows?|feather|ftr|ipc)$/i, read: readArrow },
  { name: 'LIBSVM', ending: /\.(?:libsvm|svm|svmlight)(?:\.gz)?$/i, read: readLibsvmTable },
  { name: 'JSON', ending: /\.(?:jsonl?|ndjson)(?:\.gz|\.gzip)?$/i, read: readJson },
  { name: 'a workbook', ending: /\.xls[xm]$/i, takes: ['header', 'sheet'], read: readXlsx },
  { name: 'a workbook', ending: /\.(?:xlsb|ods|numbers)$/i, read: refuseWorkbook },
];

const formatOf = (name: string): Omit<Format, 'ending'> =>
  FORMATS.find(({ ending }) => ending.test(name)) ?? DELIMITED_TEXT;

export const isParquet = (name: string): boolean => formatOf(name).read === readParquet;
export const isJson = (name: string): boolean => formatOf(name).read === readJson;

/** Picks a reader by the file's ending. An unknown ending means delimited text, such as CSV. */
export function readChunks(context: ReadContext): AsyncIterable<Chunk> {
  const { file, options } = context;
  const { name, takes, read } = formatOf(file.name);
  for (const option of ['header', 'sheet'] as const) {
    if (options[option] === undefined || takes?.includes(option)) continue;
    throw new EnsembleError('INVALID_OPTION', `Option ${option} does not apply to ${name}.`);
  }
  return read(context);
}
