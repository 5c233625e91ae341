// Reads a `fitDataset` source once, as checked batches on the host.

import * as tf from '@tensorflow/tfjs-core';
import { invalidData, show } from '../../core/errors.js';
import { isRecord } from '../../core/options.js';
import { checkpoint } from '../../core/pause.js';
import { checkNotDisposed, downloadMatrix, isList, isTensor } from '../matrix.js';
import { denseSource, openSource, type Source } from '../source.js';
import type { TensorDataset } from '../types.js';
import { openValues, type Values } from '../values.js';
import { untilAborted } from './until-aborted.js';

export interface OpenBatch {
  readonly x: Source;
  readonly y: Values;
  readonly sampleWeight?: Values;
  readonly group?: Values;
  readonly time?: Values;
  readonly offset?: Values;
}

const KEYS = ['xs', 'ys', 'sampleWeight', 'group', 'time', 'offset'];

function isDataset(source: unknown): source is TensorDataset {
  return isRecord(source) && typeof source.iterator === 'function';
}

/** Returns the entries of a record of tensors, as from `tf.data.csv(…).batch(n)`, or else undefined. */
function namedTensors(value: unknown): [string, tf.Tensor][] | undefined {
  if (!isRecord(value) || isTensor(value) || isList(value)) return undefined;
  const entries = Object.entries(value);
  const tensors = entries.filter((entry): entry is [string, tf.Tensor] => isTensor(entry[1]));
  return tensors.length > 0 && tensors.length === entries.length ? tensors : undefined;
}

function isOneRow(xs: unknown, ys: unknown): boolean {
  const isScalar = (value: unknown): boolean =>
    isTensor(value) ? value.rank === 0 : typeof value !== 'object';
  if (isScalar(ys) || (isTensor(xs) && xs.rank < 2)) return true;
  if (isList(xs)) return xs.length > 0 && isScalar(xs[0]);
  return isRecord(ys) && !isTensor(ys) && !isList(ys) && Object.values(ys).some(isScalar);
}

async function downloadColumn(name: string, tensor: tf.Tensor): Promise<ArrayLike<unknown>> {
  checkNotDisposed(tensor, show(name));
  if (tensor.size !== tensor.shape[0]) {
    throw invalidData(
      `Column ${show(name)} must hold one value per row; received shape [${tensor.shape.join(', ')}].`,
    );
  }
  const cells = await tensor.data();
  // A tensor of text has no null: tfjs writes a missing cell as empty text.
  if (tensor.dtype === 'string') return Array.from<unknown>(cells).map((cell) => cell || null);
  return tensor.dtype === 'bool' ? Array.from(cells, Boolean) : cells;
}

async function downloadX(xs: unknown): Promise<unknown> {
  if (isTensor(xs)) return downloadMatrix(xs);
  const tensors = namedTensors(xs);
  if (!tensors) return xs;
  const columns = await Promise.all(
    tensors.map(async ([name, tensor]) => [name, await downloadColumn(name, tensor)]),
  );
  return { columns: Object.fromEntries(columns) };
}

/** Opens a batch's y. A record of several tensors becomes one target with several columns. */
async function openY(ys: unknown, { rows, firstRow }: Source): Promise<Values> {
  const parts = namedTensors(ys)?.map(([, tensor]) => tensor) ?? [ys];
  const columns = await Promise.all(parts.map((part) => openValues(part, 'y', rows, firstRow)));
  if (columns.length === 1) return columns[0];
  return { name: 'y', rows, width: columns.length, read: (row, at) => columns[at].read(row, 0) };
}

async function openBatch(batch: unknown, firstRow: number): Promise<OpenBatch> {
  const keys = isRecord(batch) ? Object.keys(batch) : [];
  if (
    !isRecord(batch) ||
    !batch.xs ||
    !('ys' in batch) ||
    keys.some((key) => !KEYS.includes(key))
  ) {
    throw invalidData(
      `A batch must be { xs, ys, sampleWeight?, group?, time?, offset? }; at row ${firstRow}, received ` +
        `${keys.length > 0 ? `the keys ${show(keys.join(', '))}` : show(batch)}. In tf.data.csv, ` +
        'mark the target column with isLabel.',
    );
  }
  if (isOneRow(batch.xs, batch.ys)) {
    throw invalidData(
      'The source must give batches, with a row of xs and a value of ys for each example, but it ' +
        'gave a single row. Call batch(size) on the dataset.',
    );
  }
  const x = denseSource(openSource(await downloadX(batch.xs), firstRow));
  const optional = async (name: string): Promise<Values | undefined> =>
    batch[name] === undefined ? undefined : openValues(batch[name], name, x.rows, firstRow);
  return {
    x,
    y: await openY(batch.ys, x),
    sampleWeight: await optional('sampleWeight'),
    group: await optional('group'),
    time: await optional('time'),
    offset: await optional('offset'),
  };
}

/**
 * tf.data's `batch` gives a column the type of its first cell, so a blank or a number there turns
 * the batch's text into NaN. The only sign of this is that the column's type differs between
 * batches.
 */
function checkTypes(element: unknown, isText: Map<string, boolean>): void {
  if (!isRecord(element)) return;
  for (const [name, { dtype }] of [element.xs, element.ys].flatMap(
    (part) => namedTensors(part) ?? [],
  )) {
    if (isText.get(name) === (dtype !== 'string')) {
      throw invalidData(
        `Column ${show(name)} is text in some batches and numbers in others, so batch() may have ` +
          "lost cells. In tf.data.csv, give a text column with blanks { default: '' } in " +
          'columnConfigs, or map the rows to one type before batch().',
      );
    }
    isText.set(name, dtype === 'string');
  }
}

/** A dataset's elements belong to whoever reads them, so each is disposed after use. */
async function* datasetElements(dataset: TensorDataset): AsyncGenerator<unknown> {
  if (dataset.size === Infinity) throw invalidData('The dataset never ends. Remove its repeat().');
  const iterator = await dataset.iterator();
  const isText = new Map<string, boolean>();
  for (let next = await iterator.next(); !next.done; next = await iterator.next()) {
    try {
      checkTypes(next.value, isText);
      yield next.value;
    } finally {
      tf.dispose(next.value as tf.TensorContainer);
    }
  }
}

async function* sourceElements(source: unknown): AsyncGenerator<unknown> {
  if (isDataset(source)) return yield* datasetElements(source);
  if (typeof source !== 'function') {
    throw invalidData(
      'The source is read twice, so it must be a tf.data.Dataset or a function that returns a new ' +
        `iterable of batches; received ${show(source)}.`,
    );
  }
  const batches = await source();
  if (batches?.[Symbol.asyncIterator] || batches?.[Symbol.iterator]) return yield* batches;
  throw invalidData(`The source must return an iterable of batches; received ${show(batches)}.`);
}

/** Yields the source's non-empty batches. Each is valid only until the next one is requested. */
export async function* readBatches(
  source: unknown,
  signal?: AbortSignal,
): AsyncGenerator<OpenBatch> {
  let rows = 0;
  for await (const element of untilAborted(sourceElements(source), signal)) {
    await checkpoint(signal);
    const batch = await openBatch(element, rows);
    rows += batch.x.rows;
    if (batch.x.rows > 0) yield batch;
  }
}
