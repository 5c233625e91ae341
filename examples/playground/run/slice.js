// A model's predictions over a plane through two features.
import * as tf from '@tensorflow/tfjs-core';
import { commonest } from './evaluate.js';

const MARGIN = 0.04;

function encodedColumn({ data, shape: [rows, width] }, index) {
  return Float32Array.from({ length: rows }, (_, row) => data[row * width + index]);
}

/** The plane through the features called `names`, with every other at its typical value. */
export function makePlane(model, { xTrain, xTest }, names) {
  const [train, test] = [model.encode(xTrain), model.encode(xTest)];
  const typical = model.features.map(({ categories }, index) => {
    const values = encodedColumn(train, index).filter(Number.isFinite);
    return categories && values.length > 0 ? commonest(values) : values.sort()[values.length >> 1];
  });
  const axes = names.map((name) => {
    const index = model.features.findIndex((feature) => feature.name === name);
    const { categories } = model.features[index];
    const values = { train: encodedColumn(train, index), test: encodedColumn(test, index) };
    const sorted = Float32Array.from(
      [...values.train, ...values.test].filter(Number.isFinite),
    ).sort();
    const [low, high] = [sorted[0], sorted.at(-1)];
    const margin = categories ? 0.5 : (high - low || 1) * MARGIN;
    return { name, index, categories, min: low - margin, max: high + margin, ...values };
  });
  return { typical, axes };
}

/** `values` is [size, size, outputs], from the top left. */
export async function predictPlane(model, { typical, axes: [across, up] }, size) {
  const width = typical.length;
  const grid = new Float32Array(size * size * width);
  const valueAt = ({ min, max, categories }, step) => {
    const value = min + ((step + 0.5) / size) * (max - min);
    return categories ? Math.round(value) : value;
  };
  for (let cell = 0; cell < size * size; cell++) {
    grid.set(typical, cell * width);
    grid[cell * width + up.index] = valueAt(up, size - 1 - Math.floor(cell / size));
    grid[cell * width + across.index] = valueAt(across, cell % size);
  }
  const output = tf.tidy(() => model.predictTensor(tf.tensor2d(grid, [size * size, width])));
  try {
    return { values: await output.data(), size, outputs: output.shape[1] };
  } finally {
    output.dispose();
  }
}
