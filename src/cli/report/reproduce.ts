// The section on how to make the model or the report again.
import { LIBRARY_VERSION } from '../../core/version.js';
import type { AnyModel } from '../../ensemble/rebuild.js';
import type { Content } from '../../plot/svg.js';
import { unwrapped } from '../scores.js';
import { shellQuote } from '../wording.js';
import { section, styled, tag } from './markup.js';
import type { Report } from './report.js';

function settingOf(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(settingOf).join(', ')}]`;
  if (typeof value !== 'object' || value === null) return String(value);
  return 'algorithm' in value ? (value as AnyModel).algorithm.name : JSON.stringify(value);
}

export function reproduceSection({ command, flags, model }: Report): Content {
  // The finished fit has removed its checkpoint, and a fit from the start gives the same model.
  const words = process.argv.slice(2).filter((word) => !(flags.resume && word === '--resume'));
  const { options, fitted, algorithm } = unwrapped(model);
  const result =
    command === 'evaluate'
      ? "this report again. A model's file does not record the command that trained it"
      : options.timeLimit === undefined
        ? 'the same model again'
        : 'a model like this one. How far a fit gets within --time-limit depends on the machine';
  const settings = Object.entries(options)
    .filter(([, value]) => value !== undefined)
    .map(([option, value]) => tag('code', `${option}: ${settingOf(value)}`));
  return section(
    'Reproduce',
    tag(
      'p',
      `In the same folder and with version ${LIBRARY_VERSION}, this shell command makes ${result}.`,
    ),
    styled(
      'pre',
      'card',
      'npx tfjs-ensemble',
      words.map((word) => [' ', tag('span', shellQuote(word))]),
    ),
    // An imported model has no metadata, and its options are only our defaults.
    (fitted.metadata ?? model.fitted.metadata) && [
      tag('p', `The options of the ${algorithm.name}, with its defaults:`),
      styled('p', 'settings', settings),
    ],
  );
}
