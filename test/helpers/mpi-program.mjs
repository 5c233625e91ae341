// One rank of test/mpi.test.ts. It prints a digest of its model, or its error, for each job.
import { createHash } from 'node:crypto';
import * as library from 'tfjs-ensemble';
import { joinCluster } from 'tfjs-ensemble/mpi';
import { streamTable } from 'tfjs-ensemble/node';

const cluster = process.env.PMI_SIZE ? await joinCluster() : undefined;
const rank = cluster?.rank ?? 0;

/** More rows than the sample that places the bin edges, in unequal runs. */
function* longSource() {
  const cut = (at) => Math.round(230_000 * (at / (cluster?.size ?? 1)) ** 2);
  const rows = Array.from({ length: cut(rank + 1) - cut(rank) }, (_, row) => cut(rank) + row);
  yield {
    xs: rows.map((row) => [Math.sin(row), row]),
    ys: rows.map((row) => Math.sin(row) + (row % 7)),
  };
}

const results = [];
for (const { name, options, files, reading, ofRank, continues } of JSON.parse(process.argv[2])) {
  const train = (more, initModel) =>
    new library[name]({ nEstimators: 4, ...options, ...ofRank?.[rank], ...more }).fitDataset(
      files ? streamTable(files, { cluster, ...reading }) : longSource,
      { cluster, initModel },
    );
  try {
    const model = await train({}, continues ? await train({ nEstimators: 2 }) : undefined);
    results.push(createHash('sha256').update(JSON.stringify(model)).digest('hex'));
  } catch (error) {
    results.push(`${error.code}: ${error.message}`);
  }
}
console.log(JSON.stringify(results));
cluster?.close();
