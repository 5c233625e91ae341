import seedrandom from 'seedrandom';

export function randomOf(seed) {
  const uniform = seedrandom.alea(String(seed));
  return {
    uniform,
    below: (end) => Math.floor(uniform() * end),
    normal: () => Math.sqrt(-2 * Math.log(1 - uniform())) * Math.cos(2 * Math.PI * uniform()),
  };
}

export const range = (length) => Array.from({ length }, (_, index) => index);
export const total = (values) => values.reduce((sum, value) => sum + value, 0);
export const mean = (values) => total(values) / values.length;

const TOWNS = ['Ayr', 'Bath', 'Cork', 'Derry', 'Ely', 'Fife', 'Goole'];

/** Records with numbers, few-valued numbers, categories and missing cells, and three targets. */
export function mixedData(rows, seed = 0) {
  const { uniform, below, normal } = randomOf(seed);
  const data = { x: [], amount: [], binary: [], three: [] };
  for (let row = 0; row < rows; row++) {
    const [a, b, steps, town] = [normal(), normal(), below(5), below(TOWNS.length)];
    const hidden = uniform() < 0.15;
    const signal = Math.sin(2 * a) + 0.4 * steps * (b > 0) + (town % 3) * 0.7 - 1.2 * hidden - 1;
    data.x.push({ a, b: hidden ? null : b, steps, town: uniform() < 0.05 ? null : TOWNS[town] });
    data.amount.push(signal + 0.3 * normal());
    data.binary.push(signal + 0.7 * normal() > 0 ? 'yes' : 'no');
    data.three.push(Math.max(-1, Math.min(1, Math.round(signal + 0.5 * normal()))));
  }
  return data;
}

/** A float32 Matrix of normal values, and a binary label that depends on many of its columns. */
export function normalData(rows, features, seed = 0) {
  const { normal } = randomOf(seed);
  const data = Float32Array.from({ length: rows * features }, normal);
  const y = range(rows).map((row) => {
    const at = (column) => data[row * features + (column % features)];
    const waves = total(
      range(4).map((term) => Math.sin(2 * at(term)) + 0.5 * at(term + 2) * at(term + 5)),
    );
    return Number(waves + (at(9) > 0.5) + normal() > 0);
  });
  return { x: { data, shape: [rows, features] }, y };
}

/** Log loss, or RMSE for a regressor. */
export function lossOf(model, x, y) {
  if (model.task === 'regression') {
    return Math.sqrt(mean(model.predictSync(x).map((value, row) => (value - y[row]) ** 2)));
  }
  const { classes } = model;
  return mean(
    model
      .predictProbaSync(x)
      .map((p, row) => -Math.log(Math.max(p[classes.indexOf(y[row])], 1e-15))),
  );
}

export const column = (values) => values.map((value) => [value]);

/** Queries of 20 scattered rows, with relevance from 0 to 3. */
export function rankingData(rows, seed = 0) {
  const { x, amount } = mixedData(rows, seed);
  return {
    x,
    y: amount.map((value) => Math.max(0, Math.min(3, Math.round(value + 0.5)))),
    group: range(rows).map((row) => `q${row % (rows / 20)}`),
  };
}
