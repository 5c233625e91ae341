import { EnsembleError, show } from '../core/errors.js';

export function checkPath(owner: string, path: unknown): void {
  if (typeof path === 'string' && path !== '') return;
  throw new EnsembleError('INVALID_OPTION', `${owner} needs a path; received ${show(path)}.`);
}
