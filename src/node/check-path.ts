import { EnsembleError, show } from '../core/errors.js';

export function checkPath(owner: string, path: unknown): void {
  if (typeof path === 'string' && path !== '') return;
  throw new EnsembleError('INVALID_OPTION', `${owner} needs a path; received ${show(path)}.`);
}

export function checkPaths(owner: string, paths: unknown): void {
  for (const path of Array.isArray(paths) && paths.length > 0 ? paths : [paths])
    checkPath(owner, path);
}
