// Writes the HTML page of --report. The commands load this folder on demand.
import { writeAtomically } from '../../node/write-atomically.js';
import type { Content } from '../../plot/svg.js';
import { interruptible } from '../interrupt.js';
import { type Advance, withProgress } from '../terminal.js';
import { classifierFigures } from './classification.js';
import { columnSections } from './columns.js';
import { effectsSection } from './effects.js';
import { importanceFigure } from './importances.js';
import { learningCurve } from './learning-curve.js';
import { grid, section } from './markup.js';
import { renderPage } from './page.js';
import { regressorFigures } from './regression.js';
import type { Report } from './report.js';
import { reproduceSection } from './reproduce.js';
import { leaderboardSection, scoreSection } from './scores.js';

function fitFigures({ model, data, scored }: Report): Content {
  if (!scored || model.task === 'ranking') return undefined;
  return model.task === 'classification'
    ? classifierFigures(model, scored)
    : regressorFigures(model, scored.predicted, data.target);
}

async function drawSections(report: Report, advance: Advance): Promise<Content> {
  const steps = [fitFigures, learningCurve, importanceFigure, effectsSection];
  const drawn: Content[] = [];
  for (const step of steps) {
    drawn.push(await step(report));
    advance(drawn.length / steps.length);
  }
  const [fit, curve, importances, effects] = drawn;
  return [
    scoreSection(report),
    leaderboardSection(report),
    section('Fit and importances', grid(fit, curve, importances)),
    effects,
    columnSections(report),
    reproduceSection(report),
  ];
}

export async function writeReport(path: string, report: Report): Promise<void> {
  const sections = await withProgress('Drawing', (advance) => drawSections(report, advance));
  await interruptible(() => writeAtomically(path, renderPage(report, sections)));
}
