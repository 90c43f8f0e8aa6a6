import { createHash } from 'node:crypto';
import { type EntryId, textOfId, USUAL_IDS } from '../../query/ids.js';
import type { Draft } from '../../space/stores/store.js';
import type { RolloverDate } from '../stats.js';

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
