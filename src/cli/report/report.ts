// What `train` and `evaluate` pass to the report.
import type { AnyModel } from '../../ensemble/rebuild.js';
import type { Round } from '../checkpoint.js';
import type { Coverage } from '../coverage.js';
import type { Examples, Labelled } from '../examples.js';
import type { ReadingFlags } from '../flags.js';
import type { Predicted, Scores } from '../scores.js';
import type { RowFilter } from '../split.js';

/** The rows that the model was scored on, with its predictions and scores. */
export interface Scored {
  readonly predicted: Predicted;
  readonly metrics: Scores;
  readonly coverage?: Coverage;
  /** Starts a pass over the `wanted` ones of these rows. The filter gets them in the order of `predicted`. */
  read(wanted: RowFilter): AsyncIterable<Examples>;
}

export interface Report {
  readonly command: 'train' | 'evaluate';
  readonly flags: ReadingFlags & { readonly resume?: boolean };
  readonly model: AnyModel;
  readonly data: Labelled;
  /** The names in the file's header, with those of the columns that were not read. */
  readonly header: readonly string[];
  readonly facts: readonly (readonly [name: string, text: string])[];
  readonly notes: readonly string[];
  /** Empty for `evaluate`, since a model's file has no history. */
  readonly history: readonly Round[];
  /** Absent if no row could be held out. */
  readonly scored?: Scored;
}
