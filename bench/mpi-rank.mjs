// One rank of mpi.mjs, or its single process. Arguments: the data's folder, the rows, the threads and the rounds.
import { createHash } from 'node:crypto';
import { openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { joinCluster } from 'tfjs-ensemble/mpi';
import { createModel, timed } from './measure.mjs';
import { WORKLOADS } from './workloads.mjs';

const BATCH_ROWS = 16_384;
const [folder, rows, threads, trees] = process.argv.slice(2);
const { features } = WORKLOADS.tall;
/** More rows than this repeat the first ones. */
const STORED_ROWS = 1_000_000;
const cluster = process.env.PMI_SIZE ? await joinCluster() : undefined;
const { rank = 0, size = 1, traffic = { reduces: 0, bytes: 0 } } = cluster ?? {};
const [xFile, yFile] = ['x', 'y'].map((name) => openSync(join(folder, name)));

function* ownRows() {
  const [x, y] = [features, 1].map((width) => new Float32Array(BATCH_ROWS * width));
  const [start, end] = [rank, rank + 1].map((at) => Math.floor((at * rows) / size));
  for (let first = start; first < end; ) {
    const count = Math.min(BATCH_ROWS, end - first, STORED_ROWS - (first % STORED_ROWS));
    readSync(xFile, x, { position: 4 * (first % STORED_ROWS) * features });
    readSync(yFile, y, { position: 4 * (first % STORED_ROWS) });
    first += count;
    yield {
      xs: { data: x.subarray(0, count * features), shape: [count, features] },
      ys: y.subarray(0, count),
    };
  }
}

const model = createModel(
  { ...WORKLOADS.tall, trees: Number(trees) },
  { threads: Number(threads) },
);
const { seconds } = await timed(() => model.fitDataset(ownRows, { cluster }));
const { history } = model.trainingInfo;
const result = {
  seconds,
  'ms a round': (1000 * (history.at(-1).seconds - history[0].seconds)) / (trees - 1),
  'peak MiB': process.resourceUsage().maxRSS / 1024,
  'all-reduces a round': traffic.reduces / trees,
  'MB a round': traffic.bytes / 1e6 / trees,
  model: createHash('sha256')
    .update(JSON.stringify(model.toJSON().model))
    .digest('hex')
    .slice(0, 8),
};
if (rank === 0) console.log(JSON.stringify(result));
cluster?.close();
