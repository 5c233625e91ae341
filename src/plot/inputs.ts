// What plots need of a model, and checks on the results that they are given.
import { EnsembleError, invalidData, show } from '../core/errors.js';
import { isRecord } from '../core/options.js';
import type { Feature, Label } from '../data/types.js';

/** Any fitted estimator. */
export interface PlottedModel {
  readonly features: readonly Feature[];
  readonly classes?: readonly Label[];
}

/** `expects` completes the sentence "… must be". */
export function demand(holds: boolean, what: string, expects: string, given: unknown): void {
  if (holds) return;
  throw invalidData(`${what} must be ${expects}; received ${show(given)}.`);
}

export function checkModel(owner: string, model: PlottedModel): void {
  const isModel = isRecord(model) && Array.isArray(model.features);
  demand(isModel, `The first argument of ${owner}`, 'a fitted model', model);
}

/** Demands a list of one or more items, each of which `accepts` takes. */
export function checkList<Item>(
  what: string,
  list: readonly Item[],
  expects: string,
  accepts: (item: Item) => boolean,
): void {
  demand(Array.isArray(list) && list.length > 0, what, 'an array of one or more items', list);
  const index = list.findIndex((item) => !accepts(item));
  demand(index < 0, `${what}, at index ${index},`, expects, list[index]);
}

export function checkIndex(owner: string, option: string, index: number, count: number): void {
  if (index < count) return;
  throw new EnsembleError(
    'INVALID_OPTION',
    `Option ${option} of ${owner} must be below ${count}; received ${index}.`,
  );
}

export const isNumber = (value: unknown): boolean => typeof value === 'number';

/** A name for each of `count` outputs. A binary classifier's only one is its second class's. */
export function outputNames({ classes }: PlottedModel, count: number): string[] {
  if (classes?.length === count) return classes.map((label) => `Class ${label}`);
  if (classes?.length === 2 && count === 1) return [`Class ${classes[1]}`];
  return Array.from({ length: count }, (_, index) => (count > 1 ? `Output ${index}` : ''));
}
