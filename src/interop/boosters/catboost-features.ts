// Reads CatBoost's features. The file indexes numeric and categorical features separately, and
// identifies a category by a hash of its text.
import { EnsembleError, show } from '../../core/errors.js';
import type { Feature, Label } from '../../data/types.js';
import { invalidModel, readChoice, readInteger, readNumbers } from '../../format/values.js';
import type { ImportOptions } from '../imported.js';
import { float32AtMost } from '../thresholds.js';
import type { ForeignSplit } from '../tree-builder.js';
import { type Fields, readRecords, readString, unsupported } from './file.js';

/** A split without its children. Rows for which CatBoost's condition is false go left. */
type Test = Omit<ForeignSplit, 'left' | 'right'>;

/** CatBoost refuses missing categories, so users train with Python's text for NaN instead. */
const MISSING_TEXT = 'nan';

/** The texts, once folded, that a file's reader takes for missing unless they are categories. */
const MISSING_WORDS = /^(?:na|<na>|#?n\/a|null|\?|\\n|)$/;

const COMPUTED = {
  ctrs: 'counter (CTR) features',
  text_features: 'text features',
  embedding_features: 'embedding features',
  estimated_features: 'estimated features',
};

function refuseComputed(info: Fields): void {
  for (const [key, what] of Object.entries(COMPUTED)) {
    if (readRecords(info[key] ?? [], key).length === 0) continue;
    const fix = 'Train with a one_hot_max_size of at least the most categories in a column.';
    throw unsupported(`CatBoost's ${what}`, key === 'ctrs' ? fix : '');
  }
}

/**
 * The index of each text in `categories`. If a text is not there, the texts must all be indices.
 */
function findCodes(texts: string[], categories: readonly Label[], name: string): number[] {
  const byText = new Map(categories.map((category, code) => [String(category), code]));
  const present = texts.filter((text) => text !== MISSING_TEXT);
  const absent = present.find((text) => !byText.has(text));
  const areCodes = present.every((text) => /^\d+$/.test(text) && Number(text) < categories.length);
  if (absent === undefined || areCodes) {
    const isCode = (text: string): boolean => absent !== undefined && text !== MISSING_TEXT;
    return texts.map((text) => (isCode(text) ? Number(text) : (byText.get(text) ?? NaN)));
  }
  throw new EnsembleError(
    'INVALID_OPTION',
    `Option categories lacks ${show(absent)} for feature ${show(name)}, which a tree tests.`,
  );
}

/** Returns a text that is equal for two categories if a file's reader may take one for the other. */
function fold(text: string): string {
  const folded = text.normalize('NFKC').trim().toUpperCase().toLowerCase();
  if (MISSING_WORDS.test(folded)) return MISSING_TEXT;
  return Math.abs(Number(folded)) <= Number.MAX_SAFE_INTEGER ? String(Number(folded)) : folded;
}

/**
 * The texts of training that no split tests, and that resemble one that a split does. Unless they are
 * categories too, a cell "A" would be matched to the tested "a", which CatBoost keeps apart.
 */
function lookalikes(tested: readonly string[], trained: ReadonlyMap<string, string[]>): string[] {
  const exact = new Set(tested);
  const alike = [...new Set(tested.map(fold))].flatMap((key) => trained.get(key) ?? []);
  return alike.filter((text) => !exact.has(text)).sort();
}

/** An unused name for the category that stands for all unseen categories. */
function otherName(categories: readonly Label[]): string {
  const taken = new Set(categories);
  let name = '(other)';
  while (taken.has(name)) name = `(${name})`;
  return name;
}

export interface CatBoostFeatures {
  readonly features: Partial<Feature>[];
  /** The caller's options, less the `categories` entries that `features` already includes. */
  readonly options: ImportOptions;
  readTest(split: Fields, path: string): Test;
}

export function readFeatures(info: Fields, options: ImportOptions): CatBoostFeatures {
  refuseComputed(info);
  const floats = readRecords(info.float_features ?? [], 'float_features');
  const categorical = readRecords(info.categorical_features ?? [], 'categorical_features');
  const count = floats.length + categorical.length;
  const features = new Array<Partial<Feature>>(count);
  const addFeature = ({ flat_feature_index, feature_id = '' }: Fields): number => {
    const column = readInteger(flat_feature_index, 'flat_feature_index', 0, count - 1);
    if (features[column]) throw invalidModel('flat_feature_index', 'free of repeats', column);
    features[column] = { name: readString(feature_id, 'feature_id') || `f${column}` };
    return column;
  };

  const numbers = floats.map((float) => {
    const treatments = ['AsIs', 'AsFalse', 'AsTrue'];
    const treatment = readChoice(float.nan_value_treatment, 'nan_value_treatment', treatments);
    return { feature: addFeature(float), missingLeft: !(float.has_nans && treatment === 'AsTrue') };
  });

  // Hashes are unsigned in this table and signed elsewhere in the file, so `| 0` converts them.
  const table = new Map(
    readRecords(info.cat_features_hash ?? [], 'cat_features_hash').map(({ hash, value }) => [
      readInteger(hash, 'a hash', -(2 ** 31), 2 ** 32 - 1) | 0,
      readString(value, "a hash's value"),
    ]),
  );
  const textOf = (hash: number): string => {
    const text = table.get(hash);
    if (text !== undefined) return text;
    throw unsupported(
      'CatBoost categories that the file holds only as hashes',
      "Save it with save_model('model.json', format='json', pool=training_pool).",
    );
  };
  const trained = new Map<string, string[]>();
  for (const text of new Set(table.values())) {
    const key = fold(text);
    if (!trained.get(key)?.push(text)) trained.set(key, [text]);
  }
  const given = new Map(Object.entries(options.categories ?? {}));
  const oneHots = categorical.map((category) => {
    const feature = addFeature(category);
    const name = options.featureNames?.[feature] ?? features[feature].name ?? '';
    const hashes = readNumbers(category.values ?? [], 'categorical_features.values', undefined);
    const texts = hashes.map(textOf);
    const known = [...(given.get(name) ?? [...texts].sort().concat(lookalikes(texts, trained)))];
    given.delete(name);
    if (texts.includes(MISSING_TEXT) && !known.includes(MISSING_TEXT)) known.push(MISSING_TEXT);
    const codes = findCodes(texts, known, name);
    features[feature] = { name, categories: [...known, otherName(known)], lastIsOther: true };
    return new Map(
      hashes.map((hash, i): [unknown, Test] => [
        hash,
        { feature, codes: [codes[i]], codesGoRight: true, missingLeft: texts[i] !== MISSING_TEXT },
      ]),
    );
  });

  const readTest = (split: Fields, path: string): Test => {
    const pick = <T>(list: T[], key: string): T =>
      list[readInteger(split[key], `${path}.${key}`, 0, list.length - 1)];
    if (split.split_type === 'FloatFeature') {
      const [border] = readNumbers([split.border], `${path}.border`, 1);
      const threshold = float32AtMost(Math.fround(border));
      return { ...pick(numbers, 'float_feature_index'), threshold };
    }
    if (split.split_type !== 'OneHotFeature')
      throw unsupported(`CatBoost's split of type ${show(split.split_type)}`);
    const test = pick(oneHots, 'cat_feature_index').get(split.value);
    if (test) return test;
    throw invalidModel(`${path}.value`, "one of its feature's values", split.value);
  };
  return { features, options: { ...options, categories: Object.fromEntries(given) }, readTest };
}
