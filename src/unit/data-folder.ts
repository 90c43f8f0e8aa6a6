import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, SpaceUnitError } from '../common/errors.js';

/** The data directory of a unit that is given none, in its root. */
export const DEFAULT_DATA_FOLDER = '.spaceunit';

/** Makes the default data directory, with a .gitignore that hides it whatever the project's own says. */
export function makeDefaultDataFolder(folder: string): void {
  const ignoreFile = join(folder, '.gitignore');
  try {
    mkdirSync(folder, { recursive: true });
    if (!existsSync(ignoreFile)) writeFileSync(ignoreFile, '*\n');
  } catch (cause) {
    const advice =
      'Name a folder that can be written with --data-dir (dataDir in code), ' +
      'or give up durability with --in-memory (dataDir: false).';
    throw new SpaceUnitError(`Cannot keep the unit's entries in ${folder}: ${messageOf(cause)}. ${advice}`, { cause });
  }
}
