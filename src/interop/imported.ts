// What every importer shares: the options, and the step from converted trees to an estimator.
import { EnsembleError, rethrowFrom, show } from '../core/errors.js';
import { MAX_FEATURES } from '../core/limits.js';
import { checkOptions, isRecord, type Rules, rule } from '../core/options.js';
import type { Feature, Label, Task } from '../data/types.js';
import type { AnyClassifier } from '../ensemble/classifier.js';
import { fromJSON } from '../ensemble/from-json.js';
import type { AnyRanker } from '../ensemble/ranker.js';
import { type AnyModel, LOAD_RULES } from '../ensemble/rebuild.js';
import type { AnyRegressor, RegressionValue } from '../ensemble/regressor.js';
import { type AdditiveModel, countCategories, writeAdditiveModel } from '../format/forest.js';
import { writeModel } from '../format/model.js';
import { LINKS, type LinkName } from '../loss/link.js';
import type { Tree } from '../tree/tree.js';

/** Options of `importXGBoost`, `importLightGBM`, `importCatBoost` and `importOnnx`. */
export interface ImportOptions<L extends Label = Label> {
  /** The task that the model must have, which also narrows the result's type. Default: any. */
  readonly task?: Task;
  /** A classifier's labels, in the order of its outputs. Default: the file's, or else 0, 1, … */
  readonly classes?: readonly L[];
  /** A name for each input column. Default: the file's names, or else f0, f1, … */
  readonly featureNames?: readonly string[];
  /** Each named feature's categories, in the order of their codes. Default: the file's. */
  readonly categories?: Readonly<Record<string, readonly Label[]>>;
}

/** The further options of `importXGBoost`. */
export interface XGBoostOptions {
  /** Keeps the rounds after `best_iteration`, which continued training leaves stale. Default false. */
  readonly allRounds?: boolean;
  /** Takes 0 for missing, as XGBoost does an absent entry of sparse input. Default false. */
  readonly zeroIsMissing?: boolean;
}

/** Converts another library's model file. The `task` option narrows the type of the result. */
export interface Importer<File, Own = unknown> {
  <L extends Label = Label>(
    file: File,
    options: ImportOptions<L> & Own & { task: 'classification' },
  ): AnyClassifier<L>;
  <Y extends RegressionValue = number>(
    file: File,
    options: ImportOptions & Own & { task: 'regression' },
  ): AnyRegressor<Y>;
  (file: File, options: ImportOptions & Own & { task: 'ranking' }): AnyRanker;
  (file: File, options?: ImportOptions & Own): AnyModel;
}

/** For the command line: what a user should know of how a model was imported. */
export const importNotes = new WeakMap<AnyModel, string>();

/** What the reader of each file format returns. */
export interface ImportedModel {
  readonly task: Task;
  /** The result of `importedFeatures`. */
  readonly features: readonly Feature[];
  /** The class labels in the file. Default 0, 1, … */
  readonly classes?: readonly Label[];
  /** Tree t adds to the `leafWidth` outputs that start at (t mod groups) · leafWidth. */
  readonly trees: readonly Tree[];
  readonly groups: number;
  /** [groups · leafWidth] the raw outputs before any tree is added. */
  readonly baseline: readonly number[];
  readonly link: LinkName;
  readonly linkScale?: AdditiveModel['linkScale'];
  /** Whether the trees are averaged, as in a random forest. `groups` must then be 1. */
  readonly average?: boolean;
  /** Whether a regressor predicts an array per row. Default: true if it has several outputs. */
  readonly multiOutput?: boolean;
  /** The estimator's options, such as `loss`. */
  readonly options?: object;
  readonly note?: string;
}

function isList(value: unknown, types: readonly string[]): boolean {
  return (
    Array.isArray(value) &&
    new Set(value).size === value.length &&
    [...value].every((item) => types.includes(typeof item) && !Number.isNaN(item))
  );
}

const isLabels = (value: unknown): boolean => isList(value, ['string', 'number', 'boolean']);

const RULES: Rules<ImportOptions> = {
  ...LOAD_RULES,
  classes: rule('an array of distinct labels', isLabels),
  featureNames: rule('an array of distinct strings', (value) => isList(value, ['string'])),
  categories: rule(
    'an object with an array of distinct categories for each feature name',
    (value) => isRecord(value) && !(value instanceof Map) && Object.values(value).every(isLabels),
  ),
};

function checkLength(option: string, given: readonly unknown[] | undefined, length: number): void {
  if (!given || given.length === length) return;
  throw new EnsembleError(
    'INVALID_OPTION',
    `Option ${option} must have ${length} entries for this model; received ${given.length}.`,
  );
}

/** The model's `count` features. The options override what the file says, which is `fromFile`. */
export function importedFeatures(
  count: number,
  { featureNames, categories = {} }: ImportOptions,
  fromFile: readonly (Partial<Feature> | undefined)[] = [],
): Feature[] {
  if (!Number.isInteger(count) || count < 1 || count > MAX_FEATURES) {
    throw new EnsembleError(
      count > MAX_FEATURES ? 'LIMIT_EXCEEDED' : 'INVALID_MODEL',
      `A model must have from 1 to ${MAX_FEATURES} features; this one has ${show(count)}.`,
    );
  }
  checkLength('featureNames', featureNames, count);
  const unused = new Map(Object.entries(categories));
  const features = Array.from({ length: count }, (_, index): Feature => {
    const name = featureNames?.[index] ?? fromFile[index]?.name ?? `f${index}`;
    const given = unused.get(name);
    unused.delete(name);
    if (given) return { name, type: 'category', categories: given };
    const {
      type = 'number',
      categories: levels,
      lastIsOther,
      zeroIsMissing,
    } = fromFile[index] ?? {};
    return levels
      ? { name, type: 'category', categories: levels, lastIsOther }
      : { name, type, zeroIsMissing };
  });
  if (unused.size === 0) return features;
  throw new EnsembleError(
    'INVALID_OPTION',
    `Option categories names ${show([...unused.keys()][0])}, which is none of the model's features.`,
  );
}

const SUFFIXES = { classification: 'Classifier', regression: 'Regressor', ranking: 'Ranker' };

/**
 * Builds the estimator through `fromJSON`, so an import passes the same checks as a saved model.
 */
function importedModel(imported: ImportedModel, options: ImportOptions): AnyModel {
  const { task, features, trees, groups, baseline, link, average } = imported;
  const width = LINKS[link].width(baseline.length);
  let classes: readonly Label[] | undefined;
  if (task === 'classification') {
    checkLength('classes', options.classes, width);
    classes = options.classes ?? imported.classes ?? Array.from({ length: width }, (_, k) => k);
  } else if (options.classes) {
    const message = `Option classes needs a classifier, but this is a ${task} model.`;
    throw new EnsembleError('INVALID_OPTION', message);
  }
  const forest = {
    trees,
    groups,
    leafWidth: baseline.length / groups,
    categoryCounts: countCategories(features),
    votes: average ? { hard: false, weights: trees.map(() => 1) } : undefined,
  };
  const json = writeModel({
    estimator: `${average ? 'RandomForest' : 'GradientBoosting'}${SUFFIXES[task]}`,
    options: { ...(average && classes && { voting: 'soft' }), ...imported.options },
    features,
    outputs: { classes, width, multiOutput: imported.multiOutput ?? width > 1 },
    summary: {},
    model: writeAdditiveModel({ forest, baseline, link, linkScale: imported.linkScale }),
  });
  try {
    return fromJSON(json);
  } catch (error) {
    return rethrowFrom('the converted model')(error);
  }
}

/** Wraps the reader of one file format as a public function. Errors call that function `name`. */
export function importer<File, Own = unknown>(
  name: string,
  read: (file: File, options: ImportOptions & Own) => ImportedModel,
  ownRules?: Rules<Own>,
): Importer<File, Own> {
  const run = (file: File, given = {}): AnyModel => {
    const rules = { ...RULES, ...ownRules } as Rules<ImportOptions>;
    const options = checkOptions(name, rules, given) as ImportOptions & Own;
    const imported = read(file, options);
    if (!options.task || options.task === imported.task) {
      const model = importedModel(imported, options);
      if (imported.note) importNotes.set(model, imported.note);
      return model;
    }
    throw new EnsembleError(
      'INVALID_MODEL',
      `Expected a ${options.task} model, but this is a ${imported.task} model.`,
    );
  };
  return run as Importer<File, Own>;
}
