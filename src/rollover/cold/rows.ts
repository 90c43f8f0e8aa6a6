import { createHash } from 'node:crypto';
import { BODY, DATE, KEY, PENDING, type Row } from '../../connectors/cold-table.js';
import { idIn, type EntryId, textOfId, USUAL_IDS } from '../../query/ids.js';
import { classNamed } from '../../space/entries/graph/classes.js';
import type { TypeRegistry } from '../../space/entries/types/type-registry.js';
import { decodeEntry, encodeEntry } from '../../space/stores/entry-codec.js';
import type { Draft, StoredEntry } from '../../space/stores/store.js';
import { RolloverError } from '../errors.js';
import type { RolloverDate } from '../stats.js';
import { cellOf, type Column } from './columns.js';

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

const KEY_AS_IT_IS = /^[ -~]{0,200}$/;

/** Equal for two entries exactly if their dates and their ids are, and short enough for any index. */
export function rowKeyOf(date: RolloverDate, id: EntryId): string {
  return `${date}/${idKeyOf(id)}`;
}

/** The keys that format 1 may have given an entry. They have no date, and the first entry of a type chose the property. */
export function undatedKeysOf({ id, properties }: Pick<Draft, 'id' | 'properties'>): string[] {
  const usual = USUAL_IDS.map((name) => properties[name]).filter(
    (value) => typeof value === 'string' || typeof value === 'number' || typeof value === 'bigint',
  );
  return [...new Set([id, ...usual].map(idKeyOf))];
}

function idKeyOf(id: EntryId): string {
  if (typeof id === 'number' || typeof id === 'bigint') return `n:${textOfId(id)}`;
  const [text, plain, hashed] = typeof id === 'string' ? [id, 's', 'h'] : [textOfId(id), 'c', 'ch'];
  if (KEY_AS_IT_IS.test(text)) return `${plain}:${text}`;
  return `${hashed}:${createHash('sha256').update(text, 'utf16le').digest('hex')}`;
}
