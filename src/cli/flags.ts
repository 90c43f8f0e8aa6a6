import { type Command, InvalidArgumentError, Option } from 'commander';
import type { ConfigurationOptions } from '../unit/options.js';

/** The exit status. */
export const WRONG_USAGE = 2;

export function addLogOptions(command: Command): Command {
  const level = new Option('--log-level <level>', 'the least severe log to show');
  const format = new Option('--log-format <format>', 'how logs are written; auto is text on a terminal, else json');
  return command
    .addOption(level.choices(['debug', 'info', 'warn', 'error']).default('info'))
    .addOption(format.choices(['auto', 'text', 'json']).default('auto').env('SPACEUNIT_LOG_FORMAT'));
}

export function wholeNumberFrom(least: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`It takes a whole number from ${least}.`);
  };
}

export interface PlaceholderFlags {
  readonly D?: readonly string[];
  readonly properties?: string;
}

export function repeated(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

export function addPlaceholderOptions(command: Command): Command {
  return command
    .option('-D <key=value>', 'set a placeholder; may be repeated', repeated)
    .option('--properties <file>', 'read placeholders from a .properties file');
}

export function configurationOf(flags: PlaceholderFlags, command: Command): ConfigurationOptions {
  // A malformed argument is not shown, as it may be a password.
  const pairs = (flags.D ?? []).map((text) => splitPair(text) ?? command.error('error: -D takes key=value'));
  return { properties: Object.fromEntries(pairs), propertiesFile: flags.properties };
}

/** Splits at the first `=`. Undefined if there is none, or no name before it. */
export function splitPair(text: string): [name: string, value: string] | undefined {
  const at = text.indexOf('=');
  return at > 0 ? [text.slice(0, at), text.slice(at + 1)] : undefined;
}

export function formatOption(): Option {
  return new Option('--format <format>', 'how to report').choices(['text', 'json']).default('text');
}
