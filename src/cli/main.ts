#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command, CommanderError } from 'commander';
import { maskSecrets } from '../config/mask-secrets.js';
import { addNodeCommand } from './node.js';
import { addRunCommand } from './run.js';
import { flushOutput, printable, printError } from './terminal.js';
import { addValidateCommand } from './validate.js';
import { explain } from './wording.js';

const WRONG_USAGE = 2;

const { version } = createRequire(import.meta.url)('../../package.json') as { version: string };

const program = new Command('spaceunit')
  .description('Runs processing units: a pu.xml and its classes.')
  .version(version)
  .addHelpText('after', '\nExit status: 0 done, 1 the configuration or the run failed, 2 wrong usage.')
  .showHelpAfterError('Add --help to see the usage.')
  .configureOutput({ outputError: (text, write) => write(`${printable(maskSecrets(text.trimEnd()))}\n`) })
  .exitOverride();
addRunCommand(program);
addValidateCommand(program);
addNodeCommand(program);

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : WRONG_USAGE;
  } else {
    printError(`error: ${maskSecrets(explain(error))}`);
    process.exitCode = 1;
  }
}

// A timer or a socket that the unit's own code left open must not keep the command from ending.
await flushOutput();
process.exit();
