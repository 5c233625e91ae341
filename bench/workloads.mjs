import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import seedrandom from 'seedrandom';

/** The shapes of the peers' workloads. The last fifth of the rows is the test part. */
export const WORKLOADS = {
  tall: { rows: 1_250_000, features: 28, classes: 2, trees: 100, leaves: 31 },
  deep: { rows: 1_250_000, features: 28, classes: 2, trees: 100, leaves: 255 },
  wide: { rows: 62_500, features: 500, classes: 0, trees: 100, leaves: 31 },
  classes: { rows: 125_000, features: 32, classes: 10, trees: 50, leaves: 31 },
  small: { rows: 12_500, features: 28, classes: 2, trees: 100, leaves: 31 },
  forest: { rows: 125_000, features: 28, classes: 2, trees: 50 },
  tall10: { rows: 12_500_000, features: 28, classes: 2, trees: 100, leaves: 31 },
  deep10: { rows: 12_500_000, features: 28, classes: 2, trees: 500, leaves: 255 },
};

function fillNormal(values, random) {
  for (let i = 0; i < values.length; i += 2) {
    const radius = Math.sqrt(-2 * Math.log(1 - random()));
    const angle = 2 * Math.PI * random();
    values[i] = radius * Math.cos(angle);
    values[i + 1] = radius * Math.sin(angle);
  }
  return values;
}

/** Waves, products and steps over random columns, scaled to mean 0 and deviation 1. */
function signal(x, features, random) {
  const values = new Float32Array(x.length / features);
  const terms = Array.from({ length: 8 }, () => ({
    columns: Array.from({ length: 4 }, () => Math.floor(random() * features)),
    weights: fillNormal(new Float64Array(4), random),
  }));
  let total = 0;
  let squares = 0;
  for (let row = 0, at = 0; row < values.length; row++, at += features) {
    for (const { columns: c, weights: w } of terms) {
      const wave = w[0] * Math.sin(2 * x[at + c[0]]);
      values[row] += wave + 0.5 * w[1] * x[at + c[1]] * x[at + c[2]] + w[2] * (x[at + c[3]] > w[0]);
    }
    total += values[row];
    squares += values[row] ** 2;
  }
  const mean = total / values.length;
  const deviation = Math.sqrt(squares / values.length - mean ** 2);
  return values.map((value) => (value - mean) / deviation);
}

/** Data of the same kind as the peers' files, though not the same values. */
export function generate({ rows, features, classes }) {
  const random = seedrandom.alea('workload');
  const shape = seedrandom.alea('signal');
  const x = fillNormal(new Float32Array(rows * features), random);
  const y = new Float32Array(rows);
  if (classes === 0) {
    fillNormal(y, random);
    return { x, y: signal(x, features, shape).map((value, row) => value + 0.3 * y[row]) };
  }
  const best = new Float32Array(rows).fill(-Infinity);
  for (let label = 0; label < classes; label++) {
    const values = signal(x, features, shape);
    for (let row = 0; row < rows; row++) {
      const score = 2 * values[row] - Math.log(-Math.log(random()));
      if (score <= best[row]) continue;
      best[row] = score;
      y[row] = label;
    }
  }
  return { x, y };
}

/** Reads the files that the peers' speed.py wrote. */
export function read(folder, name) {
  const floats = (part) => {
    const { buffer, byteOffset, length } = readFileSync(join(folder, `${name}.${part}.f32`));
    return new Float32Array(buffer, byteOffset, length / 4);
  };
  return { x: floats('x'), y: floats('y') };
}

export function split({ x, y }) {
  const features = x.length / y.length;
  const part = (start, end) => ({
    x: { data: x.subarray(start * features, end * features), shape: [end - start, features] },
    y: y.subarray(start, end),
  });
  const trainRows = Math.floor((y.length * 4) / 5);
  return { train: part(0, trainRows), test: part(trainRows, y.length) };
}
