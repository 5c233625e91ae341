// Turns estimators' options into flags. Names, help and checks all come from the option rules.

import { type Command, Option } from 'commander';
import { show } from '../core/errors.js';
import type { Rule } from '../core/options.js';
import type { Task } from '../data/types.js';
import type { AnyModel } from '../ensemble/rebuild.js';
import type { OwnEstimator } from '../ensemble/registry.js';
import { isOwnEstimator, membersOf } from '../ensemble/registry.js';
import { MODELS, type ModelName, splitList, splitPair } from './flags.js';
import { DEFAULT_MEMBERS, defaultModel, type Options, refuseOption, tasksOf } from './models.js';
import { flagOf, invalidOption } from './wording.js';

/** One model's rule and default value for an option. */
interface Use {
  readonly name: ModelName;
  readonly rule: Rule;
  readonly defaultValue: unknown;
}

/** For each option, the models that take it. */
const USES = new Map<string, Use[]>();
for (const name of MODELS) {
  for (const model of tasksOf(name).map((task) => defaultModel(name, task))) {
    for (const [option, rule] of Object.entries(model.algorithm.rules)) {
      const defaultValue = model.options[option];
      USES.set(option, [...(USES.get(option) ?? []), { name, rule, defaultValue }]);
    }
  }
}

const distinct = <Item>(items: Item[]): Item[] => [...new Set(items)];
/** Stand-in estimators, to find out whether a rule accepts an estimator. */
const SAMPLE_MODELS = (['classification', 'regression'] as const).map((task) =>
  defaultModel('tree', task),
);

/** Rewords what a rule expects in terms of what can be typed on a command line. */
function expected({ accepts, expects }: Rule): string {
  if (SAMPLE_MODELS.some(accepts)) return 'the name of a --model';
  if (SAMPLE_MODELS.some((sample) => accepts([sample])))
    return 'names of models, as boosting,linear';
  return expects
    .replace(/, or (a function, or )?\{ (loss|score),.*\}/, '')
    .replace('{ count }', 'count=N')
    .replace(/a (Map or a )?record/, 'name=value pairs')
    .replace('array of arrays', 'JSON list of lists')
    .replace(/\ban (JSON|array)/, 'a $1')
    .replace('array', 'list')
    .replace(/(?<!,) or (?=".* or ")/g, ', ')
    .replaceAll('"', '');
}

/** A flag's help: the values that it takes, then the models that have it, grouped by default. */
function helpOf(option: string, uses: readonly Use[], takes: string): string {
  const byDefault = new Map<string, ModelName[]>();
  for (const name of distinct(uses.map((use) => use.name))) {
    const values = distinct(
      uses.filter((use) => use.name === name).map((use) => use.defaultValue),
    ).filter((defaultValue) => defaultValue !== undefined && typeof defaultValue !== 'object');
    const shown = option === 'estimators' ? DEFAULT_MEMBERS.join(',') : values.join(' or ');
    byDefault.set(shown, [...(byDefault.get(shown) ?? []), name]);
  }
  const groups = [...byDefault].map(([shown, names]) =>
    [names.length < MODELS.length && names.join(', '), shown && `default ${shown}`]
      .filter(Boolean)
      .join(': '),
  );
  return groups[0] ? `${takes} [${groups.join('; ')}]` : takes;
}

export function addEstimatorFlags(command: Command): void {
  command.optionsGroup(
    'Estimator options (an ensemble passes on those that it lacks to its members):',
  );
  for (const [option, uses] of USES) {
    const flag = flagOf(option);
    if (uses[0].rule.accepts(true)) {
      command.option(flag, helpOf(option, uses, 'turn it on'));
      if (uses.some(({ defaultValue }) => defaultValue))
        command.option(`--no-${flag.slice(2)}`, 'turn it off');
    } else {
      const takes = distinct(uses.map(({ rule }) => expected(rule))).join('; or ');
      command.addOption(new Option(`${flag} <value>`, helpOf(option, uses, takes)));
    }
  }
}

/** Yields each way to parse a flag's text. An option takes the first that its rule accepts. */
function* candidateValues(text: string, task: Task): Generator<unknown> {
  const scalar = (item: string): unknown =>
    item.trim() === '' || Number.isNaN(Number(item)) ? item : Number(item);
  yield scalar(text);
  // --loss absolute-error is as natural here as absoluteError.
  yield text.replace(/[-_]([a-z])/g, (_, letter: string) => letter.toUpperCase());
  const items = splitList(text);
  const pairs = items.map(splitPair);
  if (/^[[{]/.test(text)) {
    try {
      yield JSON.parse(text);
    } catch {
      return;
    }
  } else if (pairs.every((pair) => pair !== undefined)) {
    yield Object.fromEntries(pairs.map(([name, value]) => [name, scalar(value)]));
  } else {
    // Try strings before numbers, since a column may be called 2024.
    yield items;
    yield items.map(scalar);
  }
  const names = items.flatMap((item) => MODELS.filter((name) => name === item));
  if (names.length < items.length) return;
  const members = names.map((name) => defaultModel(name, task));
  yield members;
  if (members.length === 1) yield members[0];
}

function parseValue(option: string, given: unknown, rule: Rule, task: Task): unknown {
  if (typeof given !== 'string') return given;
  for (const value of candidateValues(given, task)) if (rule.accepts(value)) return value;
  throw invalidOption(`${flagOf(option)} must be ${expected(rule)}; received ${show(given)}.`);
}

/** Picks the estimator options out of a command's flags, still unparsed. */
export function estimatorFlags(flags: object): Options {
  return Object.fromEntries(Object.entries(flags).filter(([option]) => USES.has(option)));
}

function takes(model: OwnEstimator, option: string): boolean {
  return (
    option in model.algorithm.rules ||
    membersOf(model)
      .filter(isOwnEstimator)
      .some((member) => takes(member, option))
  );
}

/** Clones `model` with the options that it has, and passes the rest and the seed to its members. */
function configured(model: AnyModel, given: Options): AnyModel {
  const rules: Readonly<Record<string, Rule>> = model.algorithm.rules;
  const own: Options = {};
  const rest: Options = { seed: given.seed };
  for (const [option, text] of Object.entries(given)) {
    if (option in rules) own[option] = parseValue(option, text, rules[option], model.task);
    else rest[option] = text;
  }
  for (const option of ['estimator', 'estimators']) {
    const members = (own[option] ?? model.options[option]) as AnyModel | AnyModel[] | undefined;
    if (!members) continue;
    const all = [members].flat().map((member) => configured(member, rest));
    own[option] = Array.isArray(members) ? all : all[0];
  }
  const options = Object.entries(own).filter(([, value]) => value !== undefined);
  return model.clone(Object.fromEntries(options));
}

export function createModel(name: ModelName, task: Task, given: Options): AnyModel {
  const model = configured(defaultModel(name, task), given);
  for (const option of Object.keys(given))
    if (!takes(model, option)) refuseOption(option, name, task);
  return model;
}

/** Checks the flags before the file is read: they must suit the stated task, or any task. */
export function checkEstimatorFlags(
  name: ModelName,
  stated: Task | undefined,
  given: Options,
): void {
  if (stated) return void createModel(name, stated, given);
  const both: Task[] = ['classification', 'regression'];
  // If an option belongs to only one task, report that task's error.
  const likely = both.filter((task) =>
    Object.keys(given).every((option) => takes(defaultModel(name, task), option)),
  );
  const tasks = likely.length > 0 ? likely : both;
  const errors = tasks.flatMap((task) => {
    try {
      createModel(name, task, given);
      return [];
    } catch (error) {
      return [error];
    }
  });
  if (errors.length === tasks.length) throw errors[0];
}
