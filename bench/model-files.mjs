// npm run bench:model-files
// The size of each form of a saved model, and the time of its first load in a fresh process.
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout } from 'node:timers/promises';
import { compact, GradientBoostingClassifier, RandomForestClassifier } from 'tfjs-ensemble';
import { loadModelFile, saveModelFile } from 'tfjs-ensemble/node';
import { findRealSet, loadRealSet } from '../test/helpers/real-data.mjs';
import { here, median, printTable, timed } from './measure.mjs';
import { runNode } from './peers.mjs';

/** Also returns the longest time, in milliseconds, for which `work` held up the event loop. */
async function watched(work) {
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  await setTimeout(5);
  const { seconds } = await timed(work);
  await setTimeout(5);
  delays.disable();
  return { seconds, stall: delays.max / 1e6 };
}

async function measureForms(name, model, folder) {
  let nodes = 0;
  for (let tree = 0; tree < model.nTrees; tree++) nodes += model.tree(tree).length;
  const forms = { 'model.json': model, 'model.bin': model, 'compact.bin': compact(model) };
  const rows = [];
  for (const [file, form] of Object.entries(forms)) {
    const path = join(folder, file);
    const saving = await watched(() => saveModelFile(form, path));
    const loads = Array.from({ length: 3 }, () => runNode(here('model-files.mjs'), path));
    const { size } = statSync(path);
    rows.push({
      model: name,
      file,
      MB: (size / 1e6).toFixed(1),
      'bytes a node': (size / nodes).toFixed(1),
      'load, ms': (1000 * median(loads.map(({ seconds }) => seconds))).toFixed(0),
      'longest stall loading, ms': median(loads.map(({ stall }) => stall)).toFixed(0),
      'and saving, ms': saving.stall.toFixed(0),
    });
  }
  return rows;
}

if (process.argv[2])
  console.log(JSON.stringify(await watched(() => loadModelFile(process.argv[2]))));
else {
  const { x, y } = loadRealSet(findRealSet('adult')).train;
  const folder = mkdtempSync(join(tmpdir(), 'model-files-'));
  const models = {
    forest: new RandomForestClassifier(),
    booster: new GradientBoostingClassifier({ nEstimators: 1000, maxLeaves: 127 }),
  };
  const rows = [];
  for (const [name, model] of Object.entries(models))
    rows.push(...(await measureForms(name, await model.fit(x, y), folder)));
  rmSync(folder, { recursive: true });
  printTable(rows);
}
