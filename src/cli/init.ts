import { type Command, Option } from 'commander';
import { type Database, HANDLERS } from './init/template.js';

export function addInitCommand(program: Command): void {
  const command = program
    .command('init')
    .description('write a small working unit, with a test')
    .argument('<folder>', 'where to write it; no file is overwritten')
    .addOption(new Option('--archive <database>', 'where it archives').choices(Object.keys(HANDLERS)).default('sqlite'))
    .action(async (folder: string, { archive }: { archive: Database }) => {
      if (folder === '') command.error('error: init takes a folder, not an empty text');
      const { scaffold } = await import('./init/scaffold.js');
      scaffold(folder, archive);
    });
}
