// Writes the HTML page of --report. The commands load this folder on demand.
import { writeAtomically } from '../../node/write-atomically.js';
import { interruptible } from '../interrupt.js';
import { withProgress } from '../terminal.js';
import { drawFigures, type Report } from './figures.js';
import { renderPage } from './page.js';

export async function writeReport(path: string, report: Report): Promise<void> {
  const figures = await withProgress('Drawing', (advance) => drawFigures(report, advance));
  await interruptible(() => writeAtomically(path, renderPage(report, figures)));
}
