// The small table that the examples share, from vega-datasets.
import { readFileSync } from 'node:fs';
import { trainTestSplit } from 'tfjs-ensemble';

const file = new URL('../../node_modules/vega-datasets/data/cars.json', import.meta.url);
const cars = JSON.parse(readFileSync(file, 'utf8')).map(({ Name, Year, ...car }) => ({
  ...car,
  Year: new Date(Year),
}));

function predicting(target, options) {
  const rows = cars.filter((car) => car[target] !== null);
  const x = rows.map(({ [target]: _, ...features }) => features);
  return trainTestSplit(
    x,
    rows.map((car) => car[target]),
    options,
  );
}

/** Was a car made in the USA, Europe or Japan? Always guessing the USA is right 62% of the time. */
export const origin = predicting('Origin', { stratify: true });

/** How many miles does it do to the gallon? */
export const mileage = predicting('Miles_per_Gallon');
