// node bench/threads.mjs [--runs 3]
// From what size workers repay their start: a process's first job, on one thread and on all.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { fromJSON } from 'tfjs-ensemble';
import { createModel, here, median, printTable, timed } from './measure.mjs';
import { generate, split, WORKLOADS } from './workloads.mjs';

const SIZES = { fit: [1200, 4800, 19_200, 76_800], predict: [10_000, 40_000, 160_000, 640_000] };
const { values: flags } = parseArgs({
  options: { runs: { type: 'string', default: '3' }, job: { type: 'string' } },
});
const rowsOf = (rows) => split(generate({ ...WORKLOADS.small, rows: (5 * rows) / 4 })).train;

if (flags.job) {
  const { kind, rows, threads } = JSON.parse(flags.job);
  const { x, y } = rowsOf(rows);
  const saved = JSON.parse(readFileSync(0, 'utf8'));
  const model =
    kind === 'fit'
      ? createModel(WORKLOADS.small, { threads })
      : fromJSON(saved[threads > 1 ? 1 : 0]);
  console.log(
    (await timed(() => (kind === 'fit' ? model.fit(x, y) : model.predictMatrix(x)))).seconds,
  );
} else {
  const counts = [1, availableParallelism()];
  const { x, y } = rowsOf(5000);
  const models = [];
  for (const threads of counts)
    models.push(await createModel(WORKLOADS.small, { threads }).fit(x, y));
  const input = JSON.stringify(models);
  const time = (job) =>
    Number(
      execFileSync(process.execPath, [here('threads.mjs'), '--job', JSON.stringify(job)], {
        input,
      }),
    );
  printTable(
    Object.entries(SIZES).flatMap(([kind, sizes]) =>
      sizes.map((rows) => {
        const turns = Array.from({ length: Number(flags.runs) }, () =>
          counts.map((threads) => time({ kind, rows, threads })),
        );
        const [one, all] = [0, 1].map((at) => median(turns.map((turn) => turn[at])).toFixed(3));
        return { job: kind, rows, 'one thread, s': one, 'all threads, s': all };
      }),
    ),
  );
}
