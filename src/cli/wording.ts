// Rewords the library's messages to name flags in place of options.
import { EnsembleError } from '../core/errors.js';

export const flagOf = (option: string): string =>
  `--${option.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;

/** Quotes a word for a POSIX shell, unless it is safe as it is. */
export const shellQuote = (word: string): string =>
  /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

export const invalidOption = (message: string): EnsembleError =>
  new EnsembleError('INVALID_OPTION', message);

/** Matches an option's name in a message. Quoted user text is matched too, only to be skipped. */
const MENTION =
  /"(?:[^"\\]|\\.)*"|\b[Oo]ption (\w+)(?: of [A-Z]\w+)?|\b(?:[Tt]he )?(\w+) option\b|(?<![\w/.-])([a-z]+[A-Z]\w*)(?![\w/]|\.\w)/g;

/**
 * Replaces "Option maxDepth", "the types option" or "learningRate" with its flag, if any. `paths`,
 * which messages do not quote, are left as they are.
 */
export function nameFlags(
  message: string,
  flags: ReadonlyMap<string, string>,
  paths: readonly string[] = [],
): string {
  const literals = paths
    .filter(Boolean)
    .map((path) => `(?<!\\w)${path.replace(/\W/g, '\\$&')}(?!\\w)`);
  const pattern = new RegExp([...literals, MENTION.source].join('|'), 'g');
  return message.replace(pattern, (all, after?: string, before?: string, bare?: string) => {
    return flags.get(flagOf(after ?? before ?? bare ?? '')) ?? all;
  });
}
