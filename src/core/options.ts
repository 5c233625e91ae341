import { EnsembleError, show } from './errors.js';
import { suggestOption } from './suggest.js';

/** A check on the value of one option. */
export interface Rule {
  /** Completes the sentence "… must be". */
  readonly expects: string;
  accepts(value: unknown): boolean;
  /** Describes a rejected value for the error message, when `show` would hide the fault. */
  describe?(value: unknown): string;
}

export type Rules<Options> = { readonly [Name in keyof Options]-?: Rule };

/** `Options` with the named members known to be present. */
export type WithDefaults<Options, Name extends keyof Options> = Options & {
  [Key in Name]-?: NonNullable<Options[Key]>;
};

export function rule(expects: string, accepts: (value: unknown) => boolean): Rule {
  return { expects, accepts };
}

export function integer(min: number, max = Number.MAX_SAFE_INTEGER): Rule {
  const range = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`;
  return rule(
    `an integer ${range}`,
    (value) => typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max,
  );
}

export function oneOf(...choices: readonly unknown[]): Rule {
  return rule(choices.map(show).join(' or '), (value) => choices.includes(value));
}

export function either(...rules: readonly Rule[]): Rule {
  return rule(rules.map((each) => each.expects).join(', or '), (value) =>
    rules.some((each) => each.accepts(value)),
  );
}

export function isFiniteNumber(value: unknown): value is number {
  return Number.isFinite(value);
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Accepts a number strictly between `low` and `high`. */
export function between(low: number, high: number): Rule {
  return rule(
    `a number between ${low} and ${high}`,
    (value) => isFiniteNumber(value) && value > low && value < high,
  );
}

export const positive = rule('a number above 0', (value) => isFiniteNumber(value) && value > 0);
export const nonNegative = rule(
  'a number of at least 0',
  (value) => isFiniteNumber(value) && value >= 0,
);
export const flag = oneOf(true, false);
export const perRow = rule(
  'an array, a typed array or a tensor',
  (value) => typeof value === 'object' && value !== null,
);
export const seedRule = rule('an integer', Number.isInteger);
export const callback = rule('a function', (value) => typeof value === 'function');
export const abortSignal = rule(
  'an AbortSignal',
  (value) => isRecord(value) && typeof value.throwIfAborted === 'function',
);

/** Returns a copy of `given` without its undefined members, or throws on the first bad option. */
export function checkOptions<Options extends object>(
  owner: string,
  rules: Rules<Options>,
  given: Options,
): Options {
  if (!isRecord(given)) {
    throw new EnsembleError(
      'INVALID_OPTION',
      `The options of ${owner} must be an object; received ${show(given)}.`,
    );
  }
  const checked = { ...given };
  for (const name of Object.keys(given) as (keyof Options & string)[]) {
    if (!Object.hasOwn(rules, name)) {
      const hint = suggestOption(name, Object.keys(rules));
      throw new EnsembleError('INVALID_OPTION', `${owner} has no option ${show(name)}. ${hint}`);
    }
    const value = given[name];
    if (value === undefined) delete checked[name];
    else if (!rules[name].accepts(value)) {
      throw new EnsembleError(
        'INVALID_OPTION',
        `Option ${name} of ${owner} must be ${rules[name].expects}; received ${(rules[name].describe ?? show)(value)}.`,
      );
    }
  }
  return checked;
}

/** Returns a frozen copy with its own arrays and maps, which the caller cannot change later. */
export function freezeOptions<Options extends object>(options: Options): Readonly<Options> {
  const copy = (value: unknown): unknown =>
    value instanceof Map
      ? new Map(value)
      : Array.isArray(value)
        ? Object.freeze([...value])
        : value;
  const entries = Object.entries(options).map(([name, value]) => [name, copy(value)]);
  return Object.freeze(Object.fromEntries(entries));
}
