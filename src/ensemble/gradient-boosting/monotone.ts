import { EnsembleError, show } from '../../core/errors.js';
import type { Dataset } from '../../data/dataset.js';
import { findColumns } from '../../data/schema.js';
import { type AnyTarget, isClassTarget } from '../../data/targets.js';
import type { GradientBoostingOptions } from './options.js';

/** [features] −1, 0 or 1; undefined if none is constrained. */
export function readMonotone(
  given: GradientBoostingOptions['monotoneConstraints'],
  { encoder: { features }, target }: Dataset<AnyTarget>,
): Int8Array | undefined {
  const refuse = (fault: string): never => {
    throw new EnsembleError('INVALID_OPTION', `Option monotoneConstraints ${fault}.`);
  };
  if (Array.isArray(given) && given.length !== features.length)
    refuse(`must have an entry for each of ${features.length} features; received ${given.length}`);
  const names = features.map(({ name }) => name);
  const directions = new Int8Array(features.length);
  for (const [key, direction] of Object.entries(given ?? {})) {
    const [feature] = findColumns('monotoneConstraints', names, [
      Array.isArray(given) ? Number(key) : key,
    ]);
    if (direction !== 0 && features[feature].type === 'category')
      refuse(`constrains ${show(names[feature])}, whose categories have no order`);
    directions[feature] = direction;
  }
  if (directions.every((direction) => direction === 0)) return undefined;
  if (isClassTarget(target) && target.classes.length > 2)
    refuse(`needs two classes, since not all of ${target.classes.length} can rise together`);
  return directions;
}
