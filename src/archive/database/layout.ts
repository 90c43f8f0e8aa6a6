import { createHash } from 'node:crypto';
import { SetupError } from '../../events/faults.js';

/** The version of how entries are laid out in tables and collections. */
export const FORMAT = 1;

/** Holds the version stamp, in the databases that have no place of their own for it. */
export const STAMP = '_spaceunit_stamp';

export function checkFormat(found: unknown, where: string): void {
  if (found === FORMAT) return;
  throw new SetupError(
    `${where} is in archive format ${String(found)}, and this spaceunit writes format ${FORMAT}: upgrade spaceunit, or archive elsewhere`,
  );
}

/** Tells apart names that a database would take for the same. */
export function digest(name: string): string {
  return createHash('sha256').update(name).digest('hex').slice(0, 8);
}

/** An identifier of SQL or CQL. */
export function quote(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}
