import { idIn } from '../../../query/ids.js';
import type { Properties } from '../../../query/syntax.js';
import { decodeEntry, encodeEntry } from '../entry-codec.js';
import { holdsOnlyJson } from '../json-tree.js';
import type { Draft, StoredEntry } from '../store.js';
import type { SpaceType } from '../../entries/types/space-type.js';
import { Version } from '../version.js';
import type { Table } from './table.js';

// A record is text. The server writes its header, and this file its tail:
//   header  stamp (16 digits), sequence (16), redelivered (1), version \3 expiry \3
//   tail    bytes \3 group \3 unique keys \3 index keys \3 flags (1 digit), payload
const END = '\x03';
const INSTANCE = 1;
const FLAT = 2;
/** The payload is in the format of data directories, in Base64, rather than JSON. */
const GRAPH = 4;

const MOST_JSON_LEVELS = 101;

export function tailOf(draft: Draft, table: Table): string {
  const { properties, isInstance, isFlat, bytes } = draft;
  const isGraph = !holdsOnlyJson(properties, MOST_JSON_LEVELS);
  const flags = (isInstance ? INSTANCE : 0) | (isFlat ? FLAT : 0) | (isGraph ? GRAPH : 0);
  const payload = isGraph
    ? Buffer.from(encodeEntry(new Version(draft, 0, 0, 0, undefined))).toString('base64')
    : JSON.stringify(properties);
  return `${bytes}${END}${table.keysOf(properties)}${END}${flags}${payload}`;
}

export function decodeRecord(record: string, type: SpaceType): StoredEntry {
  const tail = headerLength(record);
  const start = record.lastIndexOf(END) + 1;
  const flags = Number(record[start]);
  const payload = record.slice(start + 1);
  const properties =
    flags & GRAPH
      ? decodeEntry(0, Buffer.from(payload, 'base64'), () => type).properties
      : (JSON.parse(payload) as Properties);
  return withHeader(record, {
    type,
    id: idIn(properties, type.declaredId),
    properties,
    isInstance: (flags & INSTANCE) !== 0,
    isFlat: (flags & FLAT) !== 0,
    bytes: Number(record.slice(tail, record.indexOf(END, tail))),
  });
}

export function withHeader(header: string, draft: Omit<Draft, 'version'>): StoredEntry {
  const middle = header.indexOf(END, 33);
  const expiry = header.slice(middle + 1, header.indexOf(END, middle + 1));
  const [version, stamp, sequence] = [header.slice(33, middle), header.slice(0, 16), header.slice(16, 32)];
  const entry = new Version(draft, Number(version), Number(stamp), Number(sequence), Number(expiry) || undefined);
  if (header[32] === '1') entry.markRedelivered();
  return entry;
}

export function headerLength(record: string): number {
  return record.indexOf(END, record.indexOf(END, 33) + 1) + 1;
}
