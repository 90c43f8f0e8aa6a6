import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { option, type OptionsOf, readOptions } from '../common/declaration.js';
import type { Diagnostic } from '../common/diagnostic.js';
import { SpaceUnitError } from '../common/errors.js';
import { OptionError } from '../common/options.js';
import { unitFileIn } from '../config/find-unit.js';
import { CONFIGURATION_OPTIONS } from './options.js';
import { hasErrors, type PlannedUnit, planUnit } from './plan-unit.js';
import { conflictsAmong } from './start-order.js';

export const VALIDATE_OPTIONS = {
  ...CONFIGURATION_OPTIONS,
  /** Checks against the schemas alone, which needs no placeholder values, imported files or classes. */
  schemaOnly: option.flag(),
  /** Also checks that the units can run together with no grid: each space that one needs is in exactly one. */
  together: option.flag(),
};

export interface ValidateOptions extends OptionsOf<typeof VALIDATE_OPTIONS & typeof CONFIGURATION_OPTIONS> {}

/**
 * Finds every problem in configuration files, or in the units in or beneath folders. It loads the classes that they
 * name, and creates no bean. A unit can start if none of its diagnostics has the severity `error`.
 */
export async function validate(
  paths: string | readonly string[],
  options: ValidateOptions = {},
): Promise<Diagnostic[]> {
  readOptions(VALIDATE_OPTIONS, options);
  if (options.together && options.schemaOnly) {
    throw new OptionError('together', 'cannot be combined with a check of the schemas alone, which finds no spaces');
  }
  const units: PlannedUnit[] = [];
  const diagnostics: Diagnostic[][] = [];
  for (const file of filesToValidate([paths].flat(), options)) {
    try {
      const unit = await planUnit(file, options, options.schemaOnly);
      diagnostics.push(unit.diagnostics);
      if (options.together) units.push(unit);
    } catch (error) {
      if (!(error instanceof SpaceUnitError)) throw error;
      diagnostics.push([{ file, line: 1, column: 1, severity: 'error', message: error.message }]);
    }
  }
  const found = diagnostics.flat();
  return hasErrors(found) ? found : [...found, ...conflictsAmong(units, true)];
}

/** A folder stands for its unit or the units beneath it, and failing those for its XML files. */
export function filesToValidate(paths: readonly string[], { schemaOnly }: ValidateOptions = {}): string[] {
  const files = paths.flatMap((path) => {
    if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
    const units = unitsIn(path);
    const found = units.length > 0 && !(schemaOnly && !unitFileIn(path)) ? units : xmlFilesIn(path);
    return found.length > 0 ? found : [path];
  });
  return [...new Set(files)];
}

function unitsIn(folder: string): string[] {
  const own = unitFileIn(folder);
  return own === undefined ? entriesOf(folder).flatMap(({ path, isFolder }) => (isFolder ? unitsIn(path) : [])) : [own];
}

function xmlFilesIn(folder: string): string[] {
  return entriesOf(folder).flatMap(({ path, isFolder }) => {
    if (isFolder) return xmlFilesIn(path);
    return path.endsWith('.xml') && !path.endsWith('pom.xml') ? [path] : [];
  });
}

function entriesOf(folder: string): { path: string; isFolder: boolean }[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith('.') && name !== 'node_modules')
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .map((entry) => ({ path: join(folder, entry.name), isFolder: entry.isDirectory() }));
}
