import type { Command } from 'commander';

/** Makes `auto` the default of a command's `--log-format`, if it has one. */
export function followTerminal(command: Command): void {
  const option = command.options.find(({ long }) => long === '--log-format');
  if (!option) return;
  option.description += '; auto is text on a terminal, else json';
  option.choices(['auto', 'text', 'json']).default('auto').env('SPACEUNIT_LOG_FORMAT');
  command.setOptionValueWithSource('logFormat', 'auto', 'default');
  command.on('optionEnv:log-format', (value: string) => {
    if (!option.argChoices?.includes(value)) command.error('error: SPACEUNIT_LOG_FORMAT takes auto, text or json');
    command.setOptionValueWithSource('logFormat', value, 'env');
  });
}
