import { createHash } from 'node:crypto';
import { SetupError } from '../../common/faults.js';

/** The version of how entries are laid out in tables and collections. */
export const FORMAT = 1;

/** That of a table for a type with no declared id, which is keyed by `_id` whichever property holds an entry's id. */
export const ANY_ID_FORMAT = 2;

/** The table or collection in which an archive keeps facts about itself. */
export const OWN_TABLE = '_spaceunit';

/** How many rows of each table are read to estimate the highest stamp of an archive that has no record of it. */
export const SAMPLE_ROWS = 5000;

/** Holds the version stamp, in the databases that have no place of their own for it. */
export const STAMP = '_spaceunit_stamp';

export function checkFormat(found: unknown, where: string, latest = ANY_ID_FORMAT): void {
  if (found === FORMAT || found === latest) return;
  throw new SetupError(
    `${where} is in archive format ${String(found)}, and this spaceunit writes format ${latest}: upgrade spaceunit, or archive elsewhere`,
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
