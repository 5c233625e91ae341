// Checks on the models and results that the plot functions are given.
import { EnsembleError, invalidData, show } from '../core/errors.js';
import { isRecord } from '../core/options.js';
import type { Feature, Label } from '../data/types.js';

/** The members of a fitted estimator that plots read. */
export interface PlottedModel {
  readonly features: readonly Feature[];
  readonly classes?: readonly Label[];
  readonly options?: object;
}

/** Unless `holds`, throws "`what` must be `expects`; received `given`." */
export function checkThat(holds: boolean, what: string, expects: string, given: unknown): void {
  if (holds) return;
  throw invalidData(`${what} must be ${expects}; received ${show(given)}.`);
}

export function checkModel(owner: string, model: PlottedModel): void {
  const isModel = isRecord(model) && Array.isArray(model.features);
  checkThat(isModel, `The first argument of ${owner}`, 'a fitted model', model);
}

/** Throws unless `list` is a non-empty array whose items all pass `accepts`. */
export function checkList<Item>(
  what: string,
  list: readonly Item[],
  expects: string,
  accepts: (item: Item) => boolean,
): void {
  checkThat(Array.isArray(list) && list.length > 0, what, 'an array of one or more items', list);
  const index = list.findIndex((item) => !accepts(item));
  checkThat(index < 0, `${what}, at index ${index},`, expects, list[index]);
}

export function checkIndex(owner: string, option: string, index: number, count: number): void {
  if (index < count) return;
  throw new EnsembleError(
    'INVALID_OPTION',
    `Option ${option} of ${owner} must be below ${count}; received ${index}.`,
  );
}

export const isNumber = (value: unknown): boolean => typeof value === 'number';

/** Names the model's `count` outputs. A binary classifier's single output is the second class. */
export function outputNames({ classes, options }: PlottedModel, count: number): string[] {
  if (classes?.length === count) return classes.map((label) => `Class ${label}`);
  if (classes?.length === 2 && count === 1) return [`Class ${classes[1]}`];
  const levels: unknown = options && Reflect.get(options, 'quantile');
  if (Array.isArray(levels) && levels.length === count)
    return levels.map((level) => `Quantile ${level}`);
  return Array.from({ length: count }, (_, index) => (count > 1 ? `Output ${index}` : ''));
}
