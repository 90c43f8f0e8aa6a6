import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseEnv } from 'node:util';
import { Command } from 'commander';
import { messageOf, SpaceUnitError } from '../common/errors.js';
import { findUnit, unitFileIn } from '../config/find-unit.js';

/** For a child that is to read the files anew. */
export const REAL_ENVIRONMENT: NodeJS.ProcessEnv = { ...process.env };

/** The `.env` files that exist in the roots of units and in the current folder. An earlier one wins. */
export function envFilesOf(units: readonly string[]): string[] {
  const files = [...units.map((unit) => findUnit(unit).root), '.'].map((folder) => resolve(folder, '.env'));
  // Python's virtual environments are often folders of that name.
  return [...new Set(files)].filter((file) => statSync(file, { throwIfNoEntry: false })?.isDirectory() === false);
}

/** Fills in the variables that are not set. It runs before a command reads its options, as some default to one. */
export function loadEnvFiles(program: Command, command: Command): void {
  for (const file of envFilesOf(operandsOf(command, program.args.slice(1)).filter(isUnit))) {
    try {
      const variables = parseEnv(new TextDecoder().decode(readFileSync(file))) as Record<string, string>;
      for (const [name, value] of Object.entries(variables)) process.env[name] ??= value;
    } catch (cause) {
      throw new SpaceUnitError(`Cannot read ${file}: ${messageOf(cause)}`, { cause });
    }
  }
}

/** A copy of the command tells them from the values of options, which the command itself must see only once. */
function operandsOf(command: Command, args: string[]): string[] {
  const copy = new Command().copyInheritedSettings(command);
  for (const { flags } of command.options) copy.option(flags);
  return copy.parseOptions(args).operands;
}

function isUnit(path: string): boolean {
  const found = statSync(path, { throwIfNoEntry: false });
  return found !== undefined && (!found.isDirectory() || unitFileIn(path) !== undefined);
}
