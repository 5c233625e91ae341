// What there is to learn from without a file of one's own.
import alea from 'seedrandom/lib/alea.js';
import carsUrl from '../../../node_modules/vega-datasets/data/cars.json?url';
import penguinsUrl from '../../../node_modules/vega-datasets/data/penguins.json?url';
import weatherUrl from '../../../node_modules/vega-datasets/data/seattle-weather.csv?url';
import { readCsv } from './csv.js';

const columnsOf = (records) =>
  new Map(Object.keys(records[0]).map((name) => [name, records.map((record) => record[name])]));

const fetchJson = async (url) => (await fetch(url)).json();

function generate(rows, makeRow) {
  const random = alea('playground');
  const noise = () => random() + random() + random() - 1.5;
  return columnsOf(Array.from({ length: rows }, (_, row) => makeRow(row, random, noise)));
}

function spiralRow(row, random, noise) {
  const radius = 0.06 + random() ** 0.7;
  const angle = 4.6 * radius + ((row % 3) * 2 * Math.PI) / 3 + 0.62 * noise();
  const arm = ['Blue', 'Coral', 'Green'][row % 3];
  return { x: radius * Math.cos(angle), y: radius * Math.sin(angle), arm };
}

function rippleRow(_row, random, noise) {
  const [x, y] = [6 * random() - 3, 6 * random() - 3];
  return { x, y, height: Math.cos(2.2 * Math.hypot(x, y)) + 0.2 * noise() };
}

export const DATASETS = [
  {
    name: 'Spirals',
    credit: 'Three noisy arms, generated in this page.',
    target: 'arm',
    load: () => generate(1200, spiralRow),
  },
  {
    name: 'Ripples',
    credit: 'A noisy circular wave, generated in this page.',
    target: 'height',
    load: () => generate(1600, rippleRow),
  },
  {
    name: 'Palmer penguins',
    credit: 'Kristen Gorman and Palmer Station LTER (CC0), from vega-datasets.',
    target: 'Species',
    axes: ['Beak Length (mm)', 'Beak Depth (mm)'],
    load: async () => columnsOf(await fetchJson(penguinsUrl)),
  },
  {
    name: 'Cars, 1970 to 1982',
    credit: 'The StatLib archive, from vega-datasets.',
    target: 'Miles_per_Gallon',
    axes: ['Weight_in_lbs', 'Horsepower'],
    load: async () => {
      const cars = await fetchJson(carsUrl);
      return columnsOf(cars.map((car) => ({ ...car, Year: Number.parseInt(car.Year, 10) })));
    },
  },
  {
    name: 'Seattle weather',
    credit: 'NOAA (public domain), from vega-datasets.',
    target: 'weather',
    axes: ['temp_max', 'precipitation'],
    load: async () => readCsv(await (await fetch(weatherUrl)).blob()),
  },
];
