import * as tf from '@tensorflow/tfjs-core';
import { isRecord } from '../core/options.js';
import { arrowCells, arrowColumns, isArrowTable, isArrowVector } from '../data/arrow.js';
import { checkNotDisposed, isList, isMatrix, isTensor } from '../data/matrix.js';
import { origins, withOrigin } from '../data/reading.js';
import { openSource } from '../data/source.js';
import { isSparse, readSparse } from '../data/sparse.js';
import { subsetMatrix } from '../data/subset.js';

export function countRows(x: unknown): number {
  if (!isTensor(x)) return openSource(x).rows;
  checkNotDisposed(x, 'x');
  return x.shape[0];
}

/**
 * Copies rows of x or y in the same form. An Arrow table becomes `{ columns }`, and a vector an
 * array.
 */
export function takeRows<Data>(data: Data, rows: Int32Array): Data {
  if (isTensor(data)) return tf.tidy(() => tf.gather(data, rows));
  if (isArrowVector(data)) return takeRows(arrowCells(data, 'A vector'), rows) as Data;
  if (isArrowTable(data)) {
    const columns = [...arrowColumns(data)].map(([name, cells]) => [name, takeRows(cells(), rows)]);
    return { columns: Object.fromEntries(columns) } as Data;
  }
  if (isSparse(data)) return subsetMatrix(readSparse(data), { rows }) as Data;
  if (isMatrix(data, 'x')) return subsetMatrix(data, { rows }) as Data;
  if (isList(data)) {
    const cells = Array.from(rows, (row) => data[row]);
    return ArrayBuffer.isView(data)
      ? Reflect.construct(data.constructor, [cells])
      : (cells as Data);
  }
  const columns = isRecord(data) && isRecord(data.columns) ? Object.entries(data.columns) : [];
  const taken = Object.fromEntries(
    columns.map(([name, cells]) => [name, takeRows(cells as object, rows)]),
  );
  return {
    columns: withOrigin(
      taken,
      columns.map(([, cells]) => origins.get(cells as object)).find(Boolean),
    ),
  } as Data;
}
