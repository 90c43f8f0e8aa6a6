import { type Command, Option } from 'commander';
import { type FeedSource, STANDARD_INPUT } from './feed/source.js';
import type { LogOptions } from './log.js';
import { addPlaceholderOptions, configurationOf, type PlaceholderFlags, repeated, splitPair } from './placeholders.js';

interface RunFlags extends PlaceholderFlags, LogOptions {
  readonly feed?: readonly string[];
  readonly exitWhenIdle?: boolean;
  readonly dataDir?: string;
}

export function addRunCommand(program: Command): void {
  const command = program
    .command('run')
    .description('check, wire and start a unit, and run it until SIGINT or SIGTERM')
    .argument('<unit>', 'a pu.xml, or a folder that has pu.xml or META-INF/spring/pu.xml');
  addPlaceholderOptions(command)
    .option('--feed <TYPE=FILE>', 'write JSON Lines into the space; - is standard input; may be repeated', repeated)
    .option('--exit-when-idle', 'stop once the feeds have ended and no container has matching work')
    .option('--data-dir <folder>', 'keep the embedded spaces on disk')
    .addOption(
      choice('--log-level <level>', 'the least severe log to show', ['debug', 'info', 'warn', 'error'], 'info'),
    )
    .addOption(choice('--log-format <format>', 'how logs are written to standard error', ['text', 'json'], 'text'))
    .action(async (path: string, flags: RunFlags) => {
      if (flags.dataDir === '') command.error('error: --data-dir takes a folder, not an empty text');
      const options = {
        start: { ...configurationOf(flags, command), dataDir: flags.dataDir },
        feeds: sourcesOf(flags.feed ?? [], command),
        exitWhenIdle: flags.exitWhenIdle ?? false,
        log: flags,
      };
      // Loaded here, so that --help and a usage error answer at once.
      const { runUnit } = await import('./running/run-unit.js');
      process.exitCode = (await runUnit(path, options)) ? 0 : 1;
    });
}

function choice(flags: string, description: string, choices: string[], fallback: string): Option {
  return new Option(flags, description).choices(choices).default(fallback);
}

function sourcesOf(feeds: readonly string[], command: Command): FeedSource[] {
  const sources = feeds.map((text) => {
    const [typeName, file] = splitPair(text) ?? [];
    if (typeName && file) return { typeName, file };
    return command.error(`error: --feed takes TYPE=FILE, such as Tweet=tweets.jsonl, not "${text}"`);
  });
  if (sources.filter(({ file }) => file === STANDARD_INPUT).length > 1) {
    command.error('error: only one --feed can read standard input');
  }
  return sources;
}
