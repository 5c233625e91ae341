import * as tf from '@tensorflow/tfjs-core';
import { gatherByCode } from '../../data/tensor-codes.js';
import type { Design } from './design.js';

/** Returns Xβ, [rows, outputs], from a coded tensor. A category's row of β is looked up by its code. */
export function rawTensor(
  { design, coefficients }: { design: Design; coefficients: readonly (readonly number[])[] },
  x: tf.Tensor2D,
): tf.Tensor2D {
  const { levels, means, deviations, lows, highs } = design;
  const rowOf = (input: number): number[] => coefficients.map((own) => own[input]);
  const none = coefficients.map(() => 0);
  const finite = tf.div(tf.sub(x, [...means]), [...deviations]);
  const zeros = tf.zerosLike(finite);
  const extreme = tf.where(tf.greater(x, 0), tf.add(zeros, [...highs]), tf.add(zeros, [...lows]));
  const numbers = tf.where(tf.isNaN(x), zeros, tf.where(tf.isInf(x), extreme, finite));
  const slopes: number[][] = [];
  const terms: tf.Tensor[] = [tf.tensor1d(rowOf(coefficients[0].length - 1))];
  let input = 0;
  for (const [feature, count] of levels.entries()) {
    slopes.push(count > 0 ? none : rowOf(input));
    const table = Array.from({ length: count }, (_, code) => rowOf(input + code));
    if (count > 0) terms.push(gatherByCode(tf.tensor2d([...table, none]), x, feature));
    input += count || 1;
  }
  return terms.reduce((sum, term) => tf.add(sum, term), tf.matMul(numbers, slopes)) as tf.Tensor2D;
}
