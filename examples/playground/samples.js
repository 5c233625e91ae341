// What there is to learn from without a file of one's own. Each sample is read as a file is.
import alea from 'seedrandom/lib/alea.js';
import carsUrl from '../../node_modules/vega-datasets/data/cars.json?url';
import penguinsUrl from '../../node_modules/vega-datasets/data/penguins.json?url';
import weatherUrl from '../../node_modules/vega-datasets/data/seattle-weather.csv?url';

async function fetchFile(url, name) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`The sample could not be fetched (status ${response.status}).`);
  return new File([await response.blob()], name);
}

function generate(rows, makeRow) {
  const random = alea('playground');
  const noise = () => random() + random() + random() - 1.5;
  const records = Array.from({ length: rows }, (_, row) => makeRow(row, random, noise));
  const rounded = (_, value) => (typeof value === 'number' ? Number(value.toFixed(3)) : value);
  return new File([JSON.stringify(records, rounded)], 'sample.json');
}

function spiralRow(row, random, noise) {
  const radius = 0.06 + random() ** 0.7;
  const angle = 4.6 * radius + ((row % 3) * 2 * Math.PI) / 3 + 0.62 * noise();
  return { x: radius * Math.cos(angle), y: radius * Math.sin(angle), arm: 'ABC'[row % 3] };
}

function rippleRow(_row, random, noise) {
  const [x, y] = [6 * random() - 3, 6 * random() - 3];
  return { x, y, height: Math.cos(2.2 * Math.hypot(x, y)) + 0.2 * noise() };
}

export const SAMPLES = [
  {
    name: 'Spirals',
    credit: 'Three noisy arms, generated in this page.',
    load: () => generate(1200, spiralRow),
  },
  {
    name: 'Ripples',
    credit: 'A noisy circular wave, generated in this page.',
    load: () => generate(1600, rippleRow),
  },
  {
    name: 'Palmer penguins',
    credit: 'Kristen Gorman and Palmer Station LTER (CC0), from vega-datasets.',
    target: 'Species',
    axes: ['Beak Length (mm)', 'Beak Depth (mm)'],
    load: () => fetchFile(penguinsUrl, 'penguins.json'),
  },
  {
    name: 'Cars, 1970 to 1982',
    credit: 'The StatLib archive, from vega-datasets.',
    target: 'Miles_per_Gallon',
    axes: ['Weight_in_lbs', 'Horsepower'],
    load: () => fetchFile(carsUrl, 'cars.json'),
  },
  {
    name: 'Seattle weather',
    credit: 'NOAA (public domain), from vega-datasets.',
    axes: ['temp_max', 'precipitation'],
    load: () => fetchFile(weatherUrl, 'seattle-weather.csv'),
  },
];
