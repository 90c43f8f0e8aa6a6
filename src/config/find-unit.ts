import { statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { SpaceUnitError } from '../common/errors.js';

export interface UnitLocation {
  /** The configuration file, spelt as the caller would: relative if the path given was. */
  readonly file: string;
  /** The absolute folder where the unit's classes and relative file names start. */
  readonly root: string;
}

/** Where a folder may keep its unit's configuration. */
export const UNIT_FILES = ['pu.xml', join('META-INF', 'spring', 'pu.xml')];

export function findUnit(pathOrFolder: string): UnitLocation {
  const found = statSync(pathOrFolder, { throwIfNoEntry: false });
  if (!found) throw new SpaceUnitError(`${pathOrFolder} does not exist`);
  const file = found.isDirectory() ? unitFileIn(pathOrFolder) : pathOrFolder;
  if (file === undefined) throw new SpaceUnitError(`${pathOrFolder} has neither ${UNIT_FILES.join(' nor ')}`);
  return { file, root: rootOf(dirname(resolve(file))) };
}

export function unitFileIn(folder: string): string | undefined {
  return UNIT_FILES.map((name) => join(folder, name)).find((file) => statSync(file, { throwIfNoEntry: false }));
}

function rootOf(folder: string): string {
  const metaInf = [folder, dirname(folder)].find((path) => basename(path) === 'META-INF');
  return metaInf === undefined ? folder : dirname(metaInf);
}
