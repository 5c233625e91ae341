// The jobs that the page can call for, and the table and the model that they share.
import { activate } from './backends.js';
import { timeBackend } from './compare.js';
import { explainRow } from './explain.js';
import { describeProblem, openTable, poseProblem, suggestTargets } from './problem.js';
import { drawSurface } from './surface.js';
import { train } from './train.js';

let table;
let problem;
let model;
/** What the visitor may change while a model trains: `axes`, `isSlow` and `isStopped`. */
const live = {};

export const JOBS = {
  async read({ source, reading }) {
    table = await openTable(source, reading);
    return { schema: table.schema, notes: table.notes };
  },
  pose(choices) {
    try {
      problem = poseProblem(table, choices);
    } catch (error) {
      throw Object.assign(error, { targets: suggestTargets(table, choices) });
    }
    return describeProblem(problem);
  },
  steer(changes) {
    Object.assign(live, changes);
  },
  async train(settings, report) {
    model?.dispose();
    model = undefined;
    await activate(settings.backend);
    const { fitted, ...result } = await train(problem, settings, live, report);
    model = fitted;
    return result;
  },
  surface: ({ axes, isRough }) => drawSurface(model, problem, axes, isRough),
  explain: (row) => explainRow(model, problem, row),
  save: () => new Blob([JSON.stringify(model)], { type: 'application/json' }),
  time: (settings) => timeBackend(problem, settings),
};
