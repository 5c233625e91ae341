import { SavedEstimator } from '../format/values.js';
import { isEstimator } from './estimator.js';
import { internals, isOurs } from './internals.js';

/** An estimator's options with its members as data, and without its user's code. */
export function savedOptions(options: object): object {
  // A user's own metric or loss is code, which cannot be saved.
  const isCode = (name: string): boolean =>
    ['object', 'function'].includes(typeof Reflect.get(options, name));
  const data = {
    ...options,
    ...(isCode('metric') && { metric: undefined }),
    ...(isCode('loss') && { loss: 'custom' }),
  };
  const convert = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(convert);
    if (isOurs(value))
      return new SavedEstimator(value[internals].name, savedOptions(value.options));
    return isEstimator(value) ? new SavedEstimator(null, {}) : value;
  };
  return Object.fromEntries(
    Object.entries(data)
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => [name, convert(value)]),
  );
}
