// The page that --report writes. Loaded on demand.
import type { AnyModel } from '../../ensemble/from-json.js';
import { writeAtomically } from '../../node/write-atomically.js';
import type { Round } from '../checkpoint.js';
import type { Examples, Labelled } from '../examples.js';
import { interruptible } from '../interrupt.js';
import type { Predicted, Scores } from '../scores.js';
import { withProgress } from '../terminal.js';
import { drawFigures } from './figures.js';
import { renderPage } from './page.js';

export interface Scored {
  readonly predicted: Predicted;
  readonly metrics: Scores;
  /** Starts a pass over the rows that were scored. */
  read(): AsyncIterable<Examples>;
}

export interface Report {
  readonly model: AnyModel;
  readonly data: Labelled;
  readonly facts: readonly (readonly [name: string, text: string])[];
  readonly notes: readonly string[];
  readonly history: readonly Round[];
  /** Absent if no row could be held out. */
  readonly scored?: Scored;
}

export async function writeReport(path: string, report: Report): Promise<void> {
  const figures = await withProgress('Drawing', (advance) => drawFigures(report, advance));
  await interruptible(() => writeAtomically(path, renderPage(report, figures)));
}
