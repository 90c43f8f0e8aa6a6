import type { IdValue } from '../../space/entries/entry-metadata.js';
import { type DeclaredId, USUAL_IDS } from '../../space/entries/identity.js';
import { quote } from './layout.js';
import { Refusal } from './refusal.js';
import type { Row } from './store.js';
import { kindOf, wellFormed } from './values.js';

/** One spelling for equal ids: a bigint only where a number could not hold it. */
export function keyValueOf(id: unknown): IdValue {
  if (typeof id === 'string') return wellFormed(id);
  if (typeof id === 'number' && Number.isFinite(id)) return id === 0 ? 0 : id;
  if (typeof id === 'bigint') return Number.isSafeInteger(Number(id)) ? Number(id) : id;
  throw new Refusal(`is ${kindOf(id)}, and an id must be a string, a finite number or a bigint`);
}

/**
 * The lists of columns that a table may be keyed by, the best first. A table that was made while its type declared no
 * id stays in use when the type comes to declare one of the usual names.
 */
export function possibleKeys(declaredId: DeclaredId, takesAnyId: boolean): (readonly string[])[] {
  if (!declaredId) return USUAL_IDS.map((name) => [name]);
  return takesAnyId && declaredId.length === 1 && USUAL_IDS.includes(declaredId[0]!) ? [['_id']] : [declaredId];
}

/** The value for one of a table's key columns, which must not hide another value of the property of that name. */
export function keyIn({ id, properties }: Row, key: readonly string[], place: number): IdValue {
  if (typeof id === 'object') return id[place]!;
  const name = key[place]!;
  const own = properties[name];
  if (own == null || own === id || keyValueOf(own) === id) return id;
  throw new Refusal(
    `differs from the entry's id, and the table is keyed by ${quote(name)}. Declare that as the id, or use a new table`,
  );
}
