// Rewords the library's messages to name flags in place of options.
import { EnsembleError } from '../core/errors.js';

export const flagOf = (option: string): string =>
  `--${option.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;

export const invalidOption = (message: string): EnsembleError =>
  new EnsembleError('INVALID_OPTION', message);

/** Matches an option's name in a message. Quoted user text is matched too, only to be skipped. */
const MENTION =
  /"(?:[^"\\]|\\.)*"|\b[Oo]ption (\w+)(?: of [A-Z]\w+)?|\b(?:[Tt]he )?(\w+) option\b|(?<![\w/.-])([a-z]+[A-Z]\w*)(?![\w/]|\.\w)/g;

/** Replaces "Option maxDepth", "the types option" or "learningRate" with its flag, if any. */
export function nameFlags(message: string, flags: ReadonlyMap<string, string>): string {
  return message.replace(MENTION, (all, after?: string, before?: string, bare?: string) => {
    return flags.get(flagOf(after ?? before ?? bare ?? '')) ?? all;
  });
}
