// The distinct cells of a category column, and the category that each stands for.
import { EnsembleError, show } from '../core/errors.js';
import type { Label } from '../data/types.js';
import { type CellKind, copyString } from './evidence.js';
import type { KnownCategories } from './known-categories.js';

/** One distinct cell. `code` indexes `categories`, or is NaN for missing. */
interface Level {
  readonly code: number;
  readonly kind: CellKind;
  readonly isUnseen?: boolean;
}

interface Rules {
  readonly name: string;
  /** The texts that mean missing, if an option replaces the usual ones. */
  readonly missing?: ReadonlySet<string>;
  /** The model's categories, and whether the file can tell an empty text from a missing one. */
  readonly known?: KnownCategories;
  readonly hasEmptyText: boolean;
  locate(row: number): string;
  /** Records a new text as evidence of the column's type. */
  examine(text: string, row: number): CellKind;
}

/** Just under a `Map`'s 2²⁴ entries. A model takes fewer categories, but a file may have ids. */
const MAX_LEVELS = 16_000_000;
const MAX_SPELLINGS = 100_000;
const EXAMPLES = 5;
/** Texts that mean missing in a category column. "None" is absent, as it is often a category. */
export const MISSING_CATEGORIES: ReadonlySet<string> = new Set(
  'NA <NA> N/A N/a n/A n/a #N/A #N/a #n/A #n/a NaN nan null NULL Null ? \\N'.split(' '),
);
export const BOOLEAN = /^(?:true|false)$/i;

type LevelFacts = Pick<Levels, 'categories' | 'spellings' | 'unseen' | 'respelled'>;

export class Levels {
  readonly categories: Label[] = [];
  /** The first distinct texts that are categories, as the file spells them. */
  readonly spellings: string[] = [];
  /** The cells that are none of the model's categories. */
  readonly unseen = { cells: 0, examples: [] as Label[] };
  /** The first text that was taken for a category that the model spells otherwise. */
  respelled?: { readonly text: string; readonly label: Label };
  private readonly byText = new Map<string, Level>();
  /** The levels of booleans and of the model's categories, which several texts may stand for. */
  private readonly byLabel = new Map<Label, Level>();

  constructor(private readonly rules: Rules) {}

  get facts(): LevelFacts {
    const { categories, spellings, unseen, respelled } = this;
    return { categories, spellings, unseen, respelled };
  }

  /** Adds the levels of a later part of the table. These levels then only describe, and code no cell. */
  absorb({ categories, spellings, unseen, respelled }: LevelFacts): void {
    for (const label of categories) this.shared(label, 'word');
    for (const text of spellings) {
      if (this.byText.has(text) || this.spellings.length >= MAX_SPELLINGS) continue;
      this.byText.set(text, { code: NaN, kind: 'word' });
      this.spellings.push(text);
    }
    this.unseen.cells += unseen.cells;
    this.unseen.examples = [...new Set([...this.unseen.examples, ...unseen.examples])].slice(
      0,
      EXAMPLES,
    );
    this.respelled ??= respelled;
  }

  isMissing(text: string): boolean {
    return text === '' || (this.rules.missing ?? MISSING_CATEGORIES).has(text);
  }

  of(text: string, row: number): Level {
    let level = this.byText.get(text);
    if (!level) {
      const copy = copyString(text);
      level = this.add(copy, row);
      if (level.code >= 0 && this.spellings.length < MAX_SPELLINGS) this.spellings.push(copy);
    }
    if (level.isUnseen) this.unseen.cells++;
    return level;
  }

  private add(text: string, row: number): Level {
    const { name, locate, known, hasEmptyText, missing } = this.rules;
    if (this.byText.size >= MAX_LEVELS) {
      throw new EnsembleError(
        'LIMIT_EXCEEDED',
        `Column ${show(name)} has over ${MAX_LEVELS} categories by ${locate(row)}. ` +
          'If it is an id, leave it out with the drop option.',
      );
    }
    // The model's own spelling comes first, even if it has spaces or is usually a missing word.
    const mayBeKnown = (text !== '' || hasEmptyText) && !missing?.has(text);
    const exact = mayBeKnown ? known?.exactly(text) : undefined;
    const trimmed = text.trim();
    let level: Level;
    if (exact !== undefined) level = this.shared(exact, 'word');
    else if (trimmed === text) level = this.create(text, row);
    else level = this.byText.get(trimmed) ?? this.add(trimmed, row);
    this.byText.set(text, level);
    return level;
  }

  /** Makes the level of a trimmed text that is not exactly a category of the model. */
  private create(text: string, row: number): Level {
    const { known, examine } = this.rules;
    const kind = examine(text, row);
    if (this.isMissing(text)) return { code: NaN, kind };
    const label = known?.loosely(text);
    if (label !== undefined) {
      if (!BOOLEAN.test(text)) this.respelled ??= { text, label };
      return this.shared(label, kind);
    }
    const isUnseen = known !== undefined;
    if (isUnseen && this.unseen.examples.length < EXAMPLES) this.unseen.examples.push(text);
    if (BOOLEAN.test(text)) return this.shared(text.toLowerCase() === 'true', kind, isUnseen);
    return { code: this.categories.push(text) - 1, kind, isUnseen };
  }

  private shared(label: Label, kind: CellKind, isUnseen = false): Level {
    const level = this.byLabel.get(label) ?? {
      code: this.categories.push(label) - 1,
      kind,
      isUnseen,
    };
    this.byLabel.set(label, level);
    return level;
  }
}
