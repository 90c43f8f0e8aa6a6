import { createHash } from 'node:crypto';
import { decodeEntry, encodeEntry } from '../../space/disk/entry-codec.js';
import type { EntryId } from '../../space/entry-metadata.js';
import { classNamed } from '../../space/graph/classes.js';
import { idIn } from '../../space/identity.js';
import type { Draft, StoredEntry } from '../../space/store.js';
import type { TypeRegistry } from '../../space/types/type-registry.js';
import { RolloverError } from '../errors.js';
import type { RolloverDate } from '../stats.js';
import { cellOf, type Column } from './columns.js';
import { BODY, DATE, KEY, PENDING, type Row } from './table.js';

const KEY_AS_IT_IS = /^[ -~]{0,200}$/;

/** Equal for two ids exactly if the space holds them equal, and short enough for any index. */
export function rowKeyOf(id: EntryId): string {
  // A large number prints rounded, as the digits of another integer.
  if (typeof id !== 'string') return `n:${Number.isInteger(id) ? BigInt(id as number) : String(id)}`;
  return KEY_AS_IT_IS.test(id) ? `s:${id}` : `h:${createHash('sha256').update(id, 'utf16le').digest('hex')}`;
}

export function rowOf(entry: StoredEntry, date: RolloverDate, pending: string, columns: readonly Column[]): Row {
  const body = encodeEntry(entry);
  const row: Row = {
    [KEY]: rowKeyOf(entry.id),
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

/** Its `id` is undefined while the space has not met the type. */
export function entryIn(row: Row, types: TypeRegistry): StoredEntry {
  const body = row[BODY] as string;
  return decodeEntry(0, body.startsWith('[') ? body : Buffer.from(body, 'base64'), (name) => types.of(name));
}

/** A row on its way back into the space, which after a restart may not know the id of its type yet. */
export function draftIn(row: Row, types: TypeRegistry): Draft {
  const { type, properties, isInstance, isFlat, bytes, version } = entryIn(row, types);
  const entryClass = isInstance && !type.class ? classNamed(type.name) : undefined;
  if (entryClass) types.of(entryClass);
  const id = idIn(properties, type.declaredId);
  if (rowKeyOf(id) !== row[KEY]) {
    throw new RolloverError(`${type.name} was rolled with another id property than it has now. Declare that one.`);
  }
  // A write counts the version up.
  return { type, id, properties, isInstance, isFlat, bytes, version: type.optimisticLock ? version - 1 : 0 };
}
