import { readFileSync } from 'node:fs';
import { option, type OptionsOf } from '../../common/declaration.js';
import { messageOf } from '../../common/errors.js';
import { OptionError } from '../../common/options.js';

export const SECRET_VARIABLE = 'SPACEUNIT_GRID_SECRET';
export const DEFAULT_NAME = 'default';

export const SECRET_OPTIONS = {
  /** What callers and nodes sign with. By default, SPACEUNIT_GRID_SECRET. Whoever has it can run code on the nodes. */
  secret: option.text({ mayBeEmpty: true }),
  /** A file that holds the secret. By default, the one that SPACEUNIT_GRID_SECRET_FILE names. */
  secretFile: option.path({ mayBeEmpty: true }),
};

/** Blanks around it do not count, so a file with a final line break matches a variable without one. */
export function readSecret({ secret, secretFile }: OptionsOf<typeof SECRET_OPTIONS>): string {
  if (secret && secretFile) throw new OptionError('secretFile', 'cannot be combined with a secret');
  const { [SECRET_VARIABLE]: variable, [`${SECRET_VARIABLE}_FILE`]: named } = process.env;
  const file = secretFile ?? (secret || variable ? undefined : named);
  const text = (file ? read(file) : secret || variable || '').trim();
  if (text) return text;
  if (file) throw new OptionError('secretFile', `is empty: ${file}`);
  throw new OptionError(
    'secret',
    `is required to run tasks on a grid. Set ${SECRET_VARIABLE}, or name a file in ${SECRET_VARIABLE}_FILE.`,
  );
}

function read(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch (error) {
    throw new OptionError('secretFile', `cannot be read: ${messageOf(error)}`);
  }
}
