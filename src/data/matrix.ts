import * as tf from '@tensorflow/tfjs-core';
import { invalidData, show } from '../core/errors.js';
import { argMax } from '../core/math.js';
import { isRecord } from '../core/options.js';
import type { Matrix } from './types.js';

export function isTensor(value: unknown): value is tf.Tensor {
  return value instanceof tf.Tensor;
}

export function isList(value: unknown): value is ArrayLike<unknown> {
  return isRecord(value) ? typeof value.length === 'number' : Array.isArray(value);
}

/** Tests the type's tag, since `instanceof` fails on arrays from another realm, such as an iframe. */
export function isFloat32(value: unknown): value is Float32Array {
  return ArrayBuffer.isView(value) && Reflect.get(value, Symbol.toStringTag) === 'Float32Array';
}

function isFloat64(value: unknown): value is Float64Array {
  return ArrayBuffer.isView(value) && Reflect.get(value, Symbol.toStringTag) === 'Float64Array';
}

/** Whether `value` is meant as a `Matrix`. Throws if it is a malformed one. */
export function isMatrix(value: unknown, name: string): value is Matrix {
  if (!isRecord(value) || !('data' in value && 'shape' in value) || isTensor(value)) return false;
  const { data, shape } = value;
  if (!isFloat32(data) && !isFloat64(data)) {
    throw invalidData(
      `${name}.data must be a Float32Array or a Float64Array; received ${show(data)}.`,
    );
  }
  const isSize = (size: unknown): boolean => Number.isInteger(size) && Number(size) >= 0;
  const isPair = Array.isArray(shape) && shape.length === 2 && shape.every(isSize);
  if (!isPair || shape[0] * shape[1] !== data.length) {
    const received = Array.isArray(shape) ? `[${shape.map(show).join(', ')}]` : show(shape);
    throw invalidData(
      `${name}.shape must be [rows, columns] for its ${data.length} values; received ${received}.`,
    );
  }
  return true;
}

export function checkNotDisposed(tensor: tf.Tensor, name: string): void {
  if (tensor.isDisposed) throw invalidData(`Tensor ${name} is disposed.`);
}

export function checkTensor2D(x: unknown): asserts x is tf.Tensor2D {
  if (!isTensor(x)) {
    throw invalidData(`x must be a tensor; received ${show(x)}.`);
  }
  checkNotDisposed(x, 'x');
  if (x.rank !== 2 || x.dtype === 'string' || x.dtype === 'complex64') {
    throw invalidData(
      `x must be a rank-2 tensor of numbers; received ${x.dtype} of shape [${x.shape.join(', ')}].`,
    );
  }
}

function toMatrix(values: ArrayLike<number>, shape: [number, number]): Matrix {
  return { data: isFloat32(values) ? values : Float64Array.from(values), shape };
}

export async function downloadMatrix(x: tf.Tensor): Promise<Matrix> {
  checkTensor2D(x);
  return toMatrix(await x.data(), x.shape);
}

export function downloadMatrixSync(x: tf.Tensor): Matrix {
  checkTensor2D(x);
  return toMatrix(x.dataSync(), x.shape);
}

export function toRows({ data, shape: [rows, columns] }: Matrix): number[][] {
  const result = new Array<number[]>(rows);
  for (let row = 0; row < rows; row++) {
    const values = new Array<number>(columns);
    for (let column = 0; column < columns; column++) values[column] = data[row * columns + column];
    result[row] = values;
  }
  return result;
}

export function likeliestLabels<L>(
  { data, shape: [rows, width] }: Matrix,
  classes: readonly L[] = [],
): L[] {
  return Array.from({ length: rows }, (_, row) => classes[argMax(data, row * width, width)]);
}
