import { idIn } from '../../query/ids.js';
import { decodeEntry, encodeEntry } from '../../space/stores/entry-codec.js';
import { classNamed } from '../../space/entries/graph/classes.js';
import type { Draft, StoredEntry } from '../../space/stores/store.js';
import type { TypeRegistry } from '../../space/entries/types/type-registry.js';
import { RolloverError } from '../errors.js';
import type { RolloverDate } from '../stats.js';
import { cellOf, type Column } from './columns.js';
import { rowKeyOf, undatedKeysOf } from './row-keys.js';
import { BODY, DATE, KEY, PENDING, type Row } from '../../connectors/cold-table.js';

export function rowOf(
  entry: StoredEntry,
  key: string,
  date: RolloverDate,
  pending: string,
  columns: readonly Column[],
): Row {
  const body = encodeEntry(entry);
  const row: Row = {
    [KEY]: key,
    [DATE]: String(date),
    [PENDING]: pending,
    [BODY]: typeof body === 'string' ? body : Buffer.from(body).toString('base64'),
  };
  for (const { name, content, exists } of columns) {
    if (!exists) continue;
    row[name] = content === 'mixed' || !Object.hasOwn(entry.properties, name) ? null : cellOf(entry.properties[name]);
  }
  return row;
}

export function entryIn(row: Row, types: Pick<TypeRegistry, 'of'>): StoredEntry {
  const body = row[BODY] as string;
  return decodeEntry(0, body.startsWith('[') ? body : Buffer.from(body, 'base64'), (name) => types.of(name));
}

/** A row on its way back into the space, which after a restart may not know the id of its type yet. */
export function draftIn(row: Row, date: RolloverDate, types: TypeRegistry): Draft {
  const { type, properties, isInstance, isFlat, bytes, version } = entryIn(row, types);
  const entryClass = isInstance && !type.class ? classNamed(type.name) : undefined;
  if (entryClass) types.of(entryClass);
  const id = idIn(properties, type.declaredId);
  if (
    [id].flat().some((part) => part == null) ||
    ![rowKeyOf(date, id), ...undatedKeysOf({ id, properties })].includes(row[KEY] as string)
  ) {
    throw new RolloverError(`${type.name} was rolled with another id property than it has now. Declare that one.`);
  }
  // A write counts the version up.
  return { type, id, properties, isInstance, isFlat, bytes, version: type.optimisticLock ? version - 1 : 0 };
}
