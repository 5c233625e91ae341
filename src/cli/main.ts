#!/usr/bin/env node
// The `tfjs-ensemble` bin: runs a command, and turns whatever goes wrong into one line.
import { constants } from 'node:os';
import { messageOf } from '../core/errors.js';
import { Interrupted } from './interrupt.js';
import { createProgram } from './program.js';
import { say } from './terminal.js';
import { nameFlags } from './wording.js';

process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  // A reader such as `head` closed the pipe early, which is no error.
  if (error.code === 'EPIPE') process.exit();
  say(`error: Cannot write standard output: ${error.message}`);
  process.exit(1);
});

const program = await createProgram(process.argv);
const flags = new Map<string, string>();
const paths: string[] = [];
program.hook('preAction', (_, running) => {
  // An importer's error may name an option that only `convert` has.
  for (const command of program.commands.filter((each) => each.name() === 'convert'))
    for (const { long = '' } of command.options) flags.set(long, `convert ${long}`);
  for (const { long = '' } of running.options) flags.set(long, long);
  const { out = '', report = '' } = running.opts();
  paths.push(...running.args, out, report);
});
try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof Interrupted) {
    say(error.message);
    process.exitCode = 128 + constants.signals[error.signal];
  } else {
    say(`error: ${nameFlags(messageOf(error), flags, paths)}`);
    process.exitCode = 1;
  }
}
