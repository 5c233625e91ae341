// Made-up tables whose categories are many: as noise, and as the signal.
import seedrandom from 'seedrandom';

function drawsOf(seed) {
  const uniform = seedrandom.alea(String(seed));
  const normal = () => Math.sqrt(-2 * Math.log(1 - uniform())) * Math.cos(2 * Math.PI * uniform());
  return { uniform, normal };
}

function table(rows, makeRow) {
  const pairs = Array.from({ length: rows }, (_, row) => makeRow(row));
  return { x: pairs.map(([x]) => x), y: pairs.map(([, y]) => y) };
}

/** A label that depends on three numbers, beside a noise column for each of the `levels`. */
export function noiseColumns(levels, seed = 0, rows = 3000) {
  const [{ uniform, normal }, noise] = [drawsOf(seed), drawsOf(`noise ${seed}`).uniform];
  const makeRow = () => {
    const [a, b, c] = [normal(), normal(), normal()];
    const cells = levels.map((count, at) => [`noise${at}`, `n${Math.floor(noise() * count)}`]);
    const chance = 1 / (1 + Math.exp(-1.5 * a + b - 0.5 * b * c));
    return [{ a, b, c, ...Object.fromEntries(cells) }, Number(uniform() < chance)];
  };
  return { train: table(rows, makeRow), test: table(10_000, makeRow) };
}

/** A target of a number, each store's effect of deviation 2, and noise of deviation 0.5. */
export function stores(count, rowsEach, seed = 0) {
  const { normal } = drawsOf(seed);
  const effects = Array.from({ length: count }, () => 2 * normal());
  const makeRow = (row) => {
    const [size, store] = [normal(), row % count];
    return [{ size, store: `s${store}` }, size + effects[store] + 0.5 * normal()];
  };
  return { train: table(count * rowsEach, makeRow), test: table(3 * count, makeRow) };
}
