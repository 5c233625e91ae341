// What a release has promised to keep. After an addition, run `npx vitest run test/api.test.ts -u`.
import { expect, test } from 'vitest';
import { createProgram } from '../src/cli/program.js';
import { apiReport } from './helpers/api-report.js';

test('the types are those of the report', async () => {
  await expect(apiReport()).toMatchFileSnapshot('api/types.txt');
});

test('the commands and flags are those of the report', async () => {
  const lines = (await createProgram(['train'])).commands.flatMap((command) => [
    [command.name(), ...command.registeredArguments.map((argument) => `<${argument.name()}>`)].join(
      ' ',
    ),
    ...command.options
      .filter(({ hidden }) => !hidden)
      .map(({ flags, argChoices = [] }) => `  ${flags} ${argChoices.join('|')}`.trimEnd()),
  ]);
  await expect(`${lines.join('\n')}\n`).toMatchFileSnapshot('api/commands.txt');
});
