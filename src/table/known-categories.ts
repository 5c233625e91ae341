import type { DecimalMark } from '../data/reading.js';
import type { Label } from '../data/types.js';
import { PLAIN_DECIMAL } from './number-text.js';
import { groupBy, spellingKey } from './spelling.js';

/** CatBoost and XGBoost save booleans as digits, and databases export them so. */
const BOOLEAN_TWINS = new Map([
  ['true', '1'],
  ['false', '0'],
  ['1', 'true'],
  ['0', 'false'],
]);

/** Finds which of a model's categories a cell stands for. */
export class KnownCategories {
  private readonly labels: ReadonlySet<Label>;
  private bySpelling?: Map<string, Label[]>;

  constructor(
    categories: readonly Label[],
    private readonly decimal?: DecimalMark,
  ) {
    this.labels = new Set(categories);
  }

  /** The category that is written exactly as `text`. */
  exactly(text: string): Label | undefined {
    if (this.labels.has(text)) return text;
    const value = PLAIN_DECIMAL.test(text) ? Number(text) : NaN;
    return this.labels.has(value) ? value : undefined;
  }

  /** The only category that differs from `text` in nothing but its spelling. */
  loosely(text: string): Label | undefined {
    this.bySpelling ??= groupBy(this.labels, (label) => spellingKey(label, this.decimal));
    const key = spellingKey(text, this.decimal);
    const alike = this.bySpelling.get(key) ?? this.bySpelling.get(BOOLEAN_TWINS.get(key) ?? key);
    return alike?.length === 1 ? alike[0] : undefined;
  }
}
