import { type Command, InvalidArgumentError, Option } from 'commander';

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
