import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { UNIT_FILES } from '../config/find-unit.js';
import { addPlaceholderOptions, configurationOf, type PlaceholderFlags } from './flags.js';
import { type Target, TARGETS } from './init/production.js';
import { type Database, HANDLERS } from './init/template.js';

interface InitFlags extends PlaceholderFlags {
  readonly archive: Database;
  readonly deploy?: readonly Target[];
}

export function addInitCommand(program: Command): void {
  const command = program
    .command('init')
    .description('write a small working unit, with a test')
    .argument('<folder>', 'where to write it; no file is overwritten')
    .addOption(new Option('--archive <database>', 'where it archives').choices(Object.keys(HANDLERS)).default('sqlite'))
    .option('--deploy <targets>', `add files for ${TARGETS.join(', ')}; also to a unit that exists`, targets);
  addPlaceholderOptions(command).action(async (folder: string, flags: InitFlags) => {
    if (folder === '') command.error('error: init takes a folder, not an empty text');
    const hasUnit = UNIT_FILES.some((name) => existsSync(join(folder, name)));
    const addsOnly = hasUnit && flags.deploy !== undefined && command.getOptionValueSource('archive') === 'default';
    if (!addsOnly && (flags.D || flags.properties)) {
      command.error('error: -D and --properties are for reading a unit that exists, with --deploy');
    }
    if (!addsOnly) (await import('./init/scaffold.js')).scaffold(folder, flags.archive);
    if (!flags.deploy) return;
    const { longestShutdownTimeout, USUAL_SHUTDOWN_TIMEOUT, writeProductionFiles } = await import('./init/deploy.js');
    const timeout = addsOnly ? await longestShutdownTimeout(folder, configurationOf(flags, command)) : undefined;
    writeProductionFiles(folder, flags.deploy, timeout ?? USUAL_SHUTDOWN_TIMEOUT);
  });
}

function targets(text: string, earlier: readonly Target[] = []): Target[] {
  const named = text.split(',').map((name) => TARGETS.find((target) => target === name.trim()));
  if (named.every((target) => target !== undefined)) return [...earlier, ...named];
  throw new InvalidArgumentError(`It takes some of ${TARGETS.join(', ')}, with commas between them.`);
}
