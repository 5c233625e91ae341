// The library's messages, in the terms of the command line.
import { EnsembleError } from '../core/errors.js';

export const flagOf = (option: string): string =>
  `--${option.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;

export const invalidOption = (message: string): EnsembleError =>
  new EnsembleError('INVALID_OPTION', message);

/** Quoted text is the user's, and is matched only so that it is skipped. */
const MENTION =
  /"(?:[^"\\]|\\.)*"|\b[Oo]ption (\w+)(?: of [A-Z]\w+)?|\b(?:[Tt]he )?(\w+) option\b|(?<![\w/.-])([a-z]+[A-Z]\w*)(?![\w/]|\.\w)/g;

/** "Option maxDepth", "the types option" and a bare "learningRate" become flags, if there are such. */
export function nameFlags(message: string, flags: ReadonlyMap<string, string>): string {
  return message.replace(MENTION, (all, after?: string, before?: string, bare?: string) => {
    return flags.get(flagOf(after ?? before ?? bare ?? '')) ?? all;
  });
}
