// Attaches to an error the options that could get past it, for a page to offer as buttons.
import type { TableOptions } from './types.js';

/** Each remedy is an alternative, to be added to the options that were given. */
export function withRemedies<Failure extends Error>(
  error: Failure,
  remedies: readonly TableOptions[],
): Failure {
  return Object.assign(error, { remedies });
}

export const asCategory = (name: string): TableOptions => ({ types: { [name]: 'category' } });
