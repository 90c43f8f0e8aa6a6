import { createHash } from 'node:crypto';
import { SetupError } from '../../common/faults.js';
import { type DeclaredId, idPropertyIn, type IdValue, idValueOf, USUAL_IDS } from '../../query/ids.js';
import { plainOf } from '../../query/typed-values.js';
import type { Row } from '../archive.js';
import { kindOf, ValueError, wellFormed } from './values.js';

/** The version of how entries are laid out in tables and collections. */
export const FORMAT = 1;

/** That of a table for a type with no declared id, whose key takes an entry's id whichever property holds it. */
export const ANY_ID_FORMAT = 2;

/** The table or collection in which an archive keeps facts about itself. */
export const OWN_TABLE = '_spaceunit';

/** How many rows of each table are read to estimate the highest stamp of an archive that has no record of it. */
export const SAMPLE_ROWS = 5000;

/** Holds the version stamp, in the databases that have no place of their own for it. */
export const STAMP = '_spaceunit_stamp';

/** Holds the time after which a row or a document is removed. */
export const EXPIRY = '_spaceunit_expires';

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

/** One spelling for equal ids: a bigint only where a number could not hold it. */
export function keyValueOf(value: unknown): IdValue {
  const id = idValueOf(value);
  if (typeof id === 'string') return wellFormed(id);
  if (typeof id === 'number' && Number.isFinite(id)) return id === 0 ? 0 : id;
  if (typeof id === 'bigint') return Number.isSafeInteger(Number(id)) ? Number(id) : id;
  throw new ValueError(`is ${kindOf(id)}, and an id must be text, a finite number, a date or bytes`);
}

/**
 * The lists of columns that a table may be keyed by, the best first. A table that was made while its type declared no
 * id stays in use when the type comes to declare one of the usual names.
 */
export function possibleKeys(declaredId: DeclaredId, takesAnyId: boolean): (readonly string[])[] {
  const isUsual = !declaredId || (takesAnyId && declaredId.length === 1 && USUAL_IDS.includes(declaredId[0]!));
  return isUsual ? USUAL_IDS.map((name) => [name]) : [declaredId];
}

/** For a key column of SQL: the Date or the bytes that an id stands for, if its property holds those, and else the id. */
export function nativeKeyOf(id: IdValue, property: unknown): unknown {
  const plain = plainOf(property);
  return (plain instanceof Date || plain instanceof Uint8Array) && idValueOf(plain) === id ? plain : id;
}

/** `keyIn`, as `nativeKeyOf` gives it. */
export function nativeKeyIn(row: Row, key: readonly string[], place: number): unknown {
  const { properties } = row;
  return nativeKeyOf(
    keyIn(row, key, place),
    properties[key[place]!] ?? properties[idPropertyIn(properties, undefined)],
  );
}

/** The value for one of a table's key columns, which must not hide another value of the property of that name. */
export function keyIn({ id, properties }: Row, key: readonly string[], place: number): IdValue {
  if (typeof id === 'object') return id[place]!;
  const name = key[place]!;
  const own = properties[name];
  if (own == null || own === id || keyValueOf(own) === id) return id;
  throw new ValueError(
    `differs from the entry's id, and the table is keyed by ${quote(name)}. Declare that as the id, or use a new table`,
  );
}
