import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { print } from './terminal.js';
import { entries } from './wording.js';

export function addBackupCommand(program: Command): void {
  const command = program
    .command('backup')
    .description('copy the spaces of a unit, running or not, as of one moment')
    .argument('<source>', "a data directory, or a unit's folder that has .spaceunit")
    .argument('<target>', 'a new folder, which is a data directory itself')
    .action(async (source: string, target: string) => {
      if (source === '' || target === '') command.error('error: backup takes two folders, not an empty text');
      const { backUp } = await import('../space/stores/disk/backup.js');
      const usual = join(source, '.spaceunit');
      const copied = await backUp(existsSync(usual) ? usual : source, target);
      for (const [file, count] of copied) print(`Copied ${entries(count)} to ${join(target, file)}`);
    });
}
