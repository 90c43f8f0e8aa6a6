import { createHash } from 'node:crypto';
import { keyOf } from '../../query/values.js';
import { decodeEntry, encodeEntry } from '../../space/disk/entry-codec.js';
import type { EntryId } from '../../space/entry-metadata.js';
import type { StoredEntry } from '../../space/store.js';
import type { TypeRegistry } from '../../space/types/type-registry.js';
import type { RolloverDate } from '../stats.js';
import { cellOf, type Column } from './columns.js';
import { BODY, DATE, KEY, PENDING, type Row } from './table.js';

const KEY_AS_IT_IS = /^[ -~]{0,200}$/;

/** Equal for two ids exactly if the space holds them equal, and short enough for any index. */
export function rowKeyOf(id: EntryId): string {
  if (typeof id !== 'string') return `n:${String(keyOf(id))}`;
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
