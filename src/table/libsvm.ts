// Reads LIBSVM text, where a line is a label, an optional qid:QUERY, and index:value pairs. A column's
// number is its index as written, as in XGBoost and LightGBM. Guessing whether a file counts from 0 or
// from 1 could shift the columns between two files.
import { invalidData, show } from '../core/errors.js';
import { checkLimit, MAX_FEATURES, MAX_SPARSE_FEATURES } from '../core/limits.js';
import { checkpoint } from '../core/pause.js';
import type { SparseMatrix } from '../data/sparse.js';
import type { ReadContext } from './context.js';
import { readLines } from './text.js';
import { chunksOf } from './typed-columns.js';
import type { Chunk } from './types.js';

const NUMBER = /^[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|nan|inf(?:inity)?)$/i;

/** Consecutive rows of the file. */
interface LibsvmRows {
  readonly labels: number[];
  /** Empty if the rows have no qid. */
  readonly queries: string[];
  /** [rows + 1] where each row starts in `indices` and `values`. */
  readonly starts: number[];
  readonly indices: number[];
  readonly values: number[];
}

const toNumber = (text: string): number => Number(text.replace(/inf(?:inity)?/i, 'Infinity'));

/** Returns what is wrong with the line, if anything, and otherwise adds it to `rows`. */
function addLine(words: readonly string[], rows: LibsvmRows): string | undefined {
  const [label, second = ''] = words;
  if (!NUMBER.test(label)) return `starts with ${show(label)}, where one number must be its label`;
  const hasQuery = second.startsWith('qid:');
  const entries = new Map<number, number>();
  for (const word of words.slice(hasQuery ? 2 : 1)) {
    const [index, value = '', extra] = word.split(':');
    if (!/^\d+$/.test(index) || !NUMBER.test(value) || extra !== undefined)
      return `has ${show(word)}, which is not index:value`;
    if (entries.has(Number(index))) return `has index ${index} twice`;
    checkLimit('The file has', Number(index) + 1, 'columns', MAX_SPARSE_FEATURES);
    entries.set(Number(index), toNumber(value));
  }
  rows.labels.push(toNumber(label));
  if (hasQuery) rows.queries.push(second.slice(4));
  for (const [index, value] of entries) {
    rows.indices.push(index);
    rows.values.push(value);
  }
  rows.starts.push(rows.indices.length);
  return undefined;
}

async function* readLibsvmRows(context: ReadContext): AsyncGenerator<LibsvmRows> {
  let line = 0;
  let hasQueries: boolean | undefined;
  for await (const text of readLines(context)) {
    await checkpoint(context.options.signal);
    const rows: LibsvmRows = { labels: [], queries: [], starts: [0], indices: [], values: [] };
    for (const whole of text.slice(0, -1).split('\n')) {
      line++;
      const words = whole.split('#', 1)[0].trim().split(/\s+/);
      if (words[0] === '') continue;
      const hasQuery = Boolean(words[1]?.startsWith('qid:'));
      hasQueries ??= hasQuery;
      const fault =
        hasQuery === hasQueries ? addLine(words, rows) : 'differs from the first in having a qid';
      if (fault) context.rejectRow(`line ${line}`, invalidData(`Line ${line} ${fault}.`));
    }
    yield rows;
  }
}

const widthOf = ({ indices }: LibsvmRows): number =>
  indices.reduce((most, index) => Math.max(most, index + 1), 0);

export interface Libsvm {
  readonly x: SparseMatrix;
  readonly y: Float64Array;
  /** Each row's qid, if the file has them. */
  readonly group?: string[];
}

/** Under `like`, x has the model's number of columns. Later ones were 0 in all of its training rows. */
export async function gatherLibsvm(context: ReadContext): Promise<Libsvm> {
  const limit = context.expected.features.length || Infinity;
  const parts: { indices: Int32Array; data: Float64Array }[] = [];
  const [indptr, labels, group]: [number[], number[], string[]] = [[0], [], []];
  let [width, size] = [0, 0];
  for await (const rows of readLibsvmRows(context)) {
    const isKept = (_: number, at: number): boolean => rows.indices[at] < limit;
    parts.push({
      indices: Int32Array.from(rows.indices.filter(isKept)),
      data: Float64Array.from(rows.values.filter(isKept)),
    });
    for (const [row, label] of rows.labels.entries()) {
      for (let at = rows.starts[row]; at < rows.starts[row + 1]; at++)
        size += Number(rows.indices[at] < limit);
      indptr.push(size);
      labels.push(label);
      if (rows.queries.length > 0) group.push(rows.queries[row]);
    }
    width = Math.max(width, widthOf(rows));
  }
  if (labels.length === 0) throw invalidData('The file has no rows of data.');
  const [indices, data] = [new Int32Array(size), new Float64Array(size)];
  let end = 0;
  for (const part of parts) {
    indices.set(part.indices, end);
    data.set(part.data, end);
    end += part.data.length;
  }
  const shape = [labels.length, limit === Infinity ? width : limit] as const;
  return {
    x: { indptr: Int32Array.from(indptr), indices, data, shape },
    y: Float64Array.from(labels),
    ...(group.length > 0 && { group }),
  };
}

/** Reads the file as a dense table, whose columns are target, any qid, and f0, f1, … */
export async function* readLibsvmTable(context: ReadContext): AsyncGenerator<Chunk> {
  const { x, y, group } = await gatherLibsvm(context);
  const [rows, width] = x.shape;
  checkLimit(
    'As a table, which readLibsvm avoids, the file has',
    width,
    'columns',
    MAX_FEATURES - 2,
  );
  const features = context.expected.features;
  const leading = group ? ['target', 'qid'] : ['target'];
  const all = [
    ...leading,
    ...Array.from({ length: width }, (_, index) => features[index] ?? `f${index}`),
  ];
  const wanted = context.choose(all);
  const chosen = [...all.keys()].filter((column) => wanted[column]);
  context.checkNames();
  let block = { start: -1, cells: new Float64Array(0) };
  yield* chunksOf(
    chosen.map((column) => all[column]),
    rows,
    (at, start, end) => {
      const column = chosen[at] - leading.length;
      if (column < 0)
        return chosen[at] === 0 ? y.subarray(start, end) : (group ?? []).slice(start, end);
      const height = end - start;
      if (block.start !== start) {
        block = { start, cells: new Float64Array(width * height) };
        for (let row = start; row < end; row++) {
          for (let entry = x.indptr[row]; entry < x.indptr[row + 1]; entry++)
            block.cells[x.indices[entry] * height + row - start] = x.data[entry];
        }
      }
      return block.cells.subarray(column * height, (column + 1) * height);
    },
  );
}
