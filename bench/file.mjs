// npm run bench:file -- [tall] [tall10] [--runs 3] [--no-peers]
// From a CSV file of a workload's training rows to a saved model: the command line beside pandas and
// LightGBM, each as a whole process. The test loss compares with that of `npm run bench`.
import { closeSync, existsSync, openSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { loadModelFile } from 'tfjs-ensemble/node';
import { here, median, printTable, testLoss, timed } from './measure.mjs';
import { FOLDER, requirePeers, runNode, runPython, writeWorkload } from './peers.mjs';
import { read, split } from './workloads.mjs';

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: 'string', default: '3' }, 'no-peers': { type: 'boolean' } },
});
requirePeers();

/** Six decimal places. Digits are written directly, since 280 million strings would take minutes. */
function writeCsv(path, { x: { data, shape }, y }) {
  const [rows, width] = shape;
  const file = openSync(`${path}.part`, 'w');
  writeFileSync(file, `${Array.from({ length: width }, (_, at) => `f${at}`)},target\n`);
  const bytes = Buffer.alloc(2 ** 20);
  for (let row = 0, at = 0; row < rows; row++) {
    for (let cell = row * width; cell < (row + 1) * width; cell++) {
      if (data[cell] < 0) bytes[at++] = 45;
      let digits = Math.round(Math.abs(data[cell]) * 1e6);
      if (digits >= 1e7) throw new Error('The values must be below 10.');
      for (let place = 7; place > 1; place--, digits = (digits / 10) | 0)
        bytes[at + place] = 48 + (digits % 10);
      [bytes[at], bytes[at + 1], bytes[at + 8]] = [48 + digits, 46, 44];
      at += 9;
    }
    at += bytes.write(`${y[row]}\n`, at);
    if (at < bytes.length / 2 && row < rows - 1) continue;
    writeFileSync(file, bytes.subarray(0, at));
    at = 0;
  }
  closeSync(file);
  renameSync(`${path}.part`, path);
}

const rows = [];
for (const name of positionals.length > 0 ? positionals : ['tall']) {
  writeWorkload(name);
  const [csv, out] = ['csv', 'model'].map((ending) => join(FOLDER, `${name}.${ending}`));
  if (!existsSync(csv)) writeCsv(csv, split(read(FOLDER, name)).train);
  const command = [here('../dist/cli.mjs'), 'train', csv, '--target', 'target', '--test-size', '0'];
  const contenders = {
    'tfjs-ensemble train': () => runNode(...command, '--out', out),
    ...(!flags['no-peers'] && {
      'pandas and LightGBM': () => runPython(here('file.py'), csv, `${out}.txt`),
    }),
  };
  const runs = [];
  for (let turn = 0; turn < Number(flags.runs); turn++) {
    for (const [contender, work] of Object.entries(contenders))
      runs.push({ contender, ...(await timed(work)) });
  }
  const loss = await testLoss(await loadModelFile(out), split(read(FOLDER, name)).test);
  for (const [index, contender] of Object.keys(contenders).entries()) {
    const own = runs.filter((each) => each.contender === contender);
    rows.push({
      file: `${name}, ${Math.round(statSync(csv).size / 1e6)} MB`,
      contender,
      seconds: median(own.map(({ seconds }) => seconds)).toFixed(1),
      'peak MB': Math.round(median(own.map(({ result }) => result.peakKiB * 1024)) / 1e6),
      'test loss': index === 0 ? loss.toFixed(5) : '',
    });
  }
}
printTable(rows);
