// Will a flight arrive more than 15 minutes late? Trains on the US flights of 2001 that
// vega-datasets publishes from the Bureau of Transportation Statistics.
//
//   npm start                          all 3 million flights
//   npm start -- --rows 200000         fewer
//   npm start -- --backend webgpu      on a GPU
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { asyncBufferFromFile, parquetRead } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { GradientBoostingClassifier } from 'tfjs-ensemble';
import { useBackend } from 'tfjs-ensemble/node';

const { values: flags } = parseArgs({
  options: { rows: { type: 'string' }, backend: { type: 'string', default: 'cpu' } },
});
await useBackend(flags.backend);

async function readFlights(rowEnd) {
  const url = new URL('../node_modules/vega-datasets/data/flights-3m.parquet', import.meta.url);
  const table = { date: [], delay: [], distance: [], origin: [], destination: [] };
  await parquetRead({
    file: await asyncBufferFromFile(fileURLToPath(url)),
    compressors,
    rowEnd,
    onChunk({ columnName, columnData, rowStart }) {
      for (const [index, value] of columnData.entries())
        table[columnName][rowStart + index] = value;
    },
  });
  return table;
}

console.log('Reading flights…');
const limit = flags.rows && Number(flags.rows);
const flights = await readFlights(limit);
const rows = flights.delay.slice(0, limit).map((_, row) => row);

// Dates, numbers and strings go in as they are; strings are categories.
function select(part) {
  const column = (read) => part.map(read);
  const columns = {
    date: column((row) => flights.date[row]),
    hour: column((row) => flights.date[row].getUTCHours()),
    weekday: column((row) => flights.date[row].getUTCDay()),
    distance: column((row) => flights.distance[row]),
    origin: column((row) => flights.origin[row]),
    destination: column((row) => flights.destination[row]),
  };
  return { x: { columns }, late: column((row) => flights.delay[row] > 15) };
}
const train = select(rows.filter((row) => row % 5 !== 0));
const test = select(rows.filter((row) => row % 5 === 0));

console.log(`Training on ${train.late.length.toLocaleString('en')} flights…`);
const model = await new GradientBoostingClassifier().fit(train.x, train.late, {
  onProgress({ iteration, total, seconds }) {
    if (iteration % 10 === 0)
      console.log(`  round ${iteration} of ${total}, ${seconds.toFixed(1)} s`);
  },
});
const { engine, backend, threads, seconds } = model.trainingInfo;
console.log(
  `Trained in ${seconds.toFixed(1)} s: engine ${engine}, backend ${backend}, ${threads} threads.`,
);

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const logLoss = (chance) =>
  mean(test.late.map((late, row) => -Math.log(late ? chance(row) : 1 - chance(row))));
const probabilities = await model.predictProba(test.x);
const share = mean(train.late);
console.log(
  `Log loss on ${test.late.length.toLocaleString('en')} held-out flights (lower is better):`,
);
console.log(`  gradient boosting  ${logLoss((row) => probabilities[row][1]).toFixed(4)}`);
console.log(`  constant baseline  ${logLoss(() => share).toFixed(4)}`);
