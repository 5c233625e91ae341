// What a model expects of a file: its features, and how its training file was read.
import { EnsembleError } from '../core/errors.js';
import { checkOptions, oneOf, type Rules, rule } from '../core/options.js';
import type { Notation, Reading } from '../data/reading.js';
import type { Feature, Label } from '../data/types.js';
import type { Fitted } from '../ensemble/fitted.js';
import { areUnnamed } from './names.js';
import { TABLE_RULES } from './options.js';
import type { OpenOptions } from './types.js';

const NOTATION_RULES: Rules<Notation> = {
  decimal: TABLE_RULES.decimal,
  dateOrder: TABLE_RULES.dateOrder,
  unit: oneOf('%', 'time'),
};
const READING_RULES: Rules<Reading> = {
  ...NOTATION_RULES,
  missing: TABLE_RULES.missing,
  delimiter: TABLE_RULES.delimiter,
  header: TABLE_RULES.columns,
  columns: rule('an array', Array.isArray),
};

/** Loading a model leaves this check to here, so that a page that only predicts does without it. */
function checkReading(reading: Reading): Reading {
  try {
    const { columns = [] } = checkOptions('reading', READING_RULES, reading);
    for (const { name: _, ...notation } of columns)
      checkOptions('a column of reading', NOTATION_RULES, notation);
    return reading;
  } catch (cause) {
    throw new EnsembleError(
      'INVALID_MODEL',
      "The model's record of how its training file was read is damaged.",
      { cause },
    );
  }
}

/** A column as the model knows it. */
export interface KnownColumn extends Feature {
  /** Absent if the model was not trained from a file, or is older than this record. */
  readonly notation?: Notation;
}

export interface Expectation {
  readonly features: readonly string[];
  readonly areUnnamed: boolean;
  /** The features by name and, if it holds the model's classes, the target. */
  readonly columns: ReadonlyMap<string, KnownColumn>;
  readonly reading?: Reading;
}

export function expectationOf({ like, target }: OpenOptions): Expectation {
  if (!like) return { features: [], areUnnamed: false, columns: new Map() };
  const { encoder, outputs } = (like as unknown as { fitted: Fitted }).fitted;
  const features = encoder.given;
  const reading = encoder.reading && checkReading(encoder.reading);
  const own = new Map(reading?.columns?.map((column) => [column.name, column]));
  const classes: readonly Label[] = outputs.classes ?? [];
  const names = features.map(({ name }) => name);
  const known = [...features];
  if (target !== undefined && classes.some((label) => typeof label !== 'number'))
    known.push({ name: target, type: 'category', categories: classes });
  return {
    features: names,
    areUnnamed: areUnnamed(names),
    columns: new Map(
      known.map((each) => [each.name, { ...each, notation: own.get(each.name) ?? reading }]),
    ),
    reading,
  };
}
