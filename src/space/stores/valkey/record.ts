import { idIn } from '../../../query/ids.js';
import type { Marks } from '../../../query/marks.js';
import type { Properties } from '../../../query/syntax.js';
import { decodeEntry, encodeEntry } from '../entry-codec.js';
import { holdsOnlyJson } from '../json-tree.js';
import type { Draft, StoredEntry } from '../store.js';
import type { SpaceType } from '../../entries/types/space-type.js';
import { FIRST_SHAPE, marksToStore, restoreMarks, setStoredShape } from '../../entries/upgrades/shape.js';
import { upgraded } from '../../entries/upgrades/upgrade.js';
import { Version } from '../version.js';
import type { Table } from './table.js';

// A record is text. The server writes its header, and this file its tail:
//   header  stamp (16 digits), sequence (16), redelivered (1), version \3 expiry \3
//   tail    bytes \3 group \3 unique keys \3 index keys \3 [marks, as JSON \3] flags (1 digit), payload
const END = '\x03';
const INSTANCE = 1;
const FLAT = 2;
/** The payload is in the format of data directories, in Base64, rather than JSON. */
const GRAPH = 4;

const MOST_JSON_LEVELS = 101;

/** What forwarded entries came as. Encoding one anew would drop the classes that this process has not met. */
const payloads = new WeakMap<Properties, string>();

export function tailOf(draft: Draft, table: Table): string {
  const marks = marksToStore(draft);
  const marked = marks ? JSON.stringify(marks) + END : '';
  return `${draft.bytes}${END}${table.keysOf(draft)}${END}${marked}${payloadOf(draft)}`;
}

/** With its flags. */
export function payloadOf(draft: Draft): string {
  const { properties, isInstance, isFlat } = draft;
  const known = isFlat ? undefined : payloads.get(properties);
  if (known) return known;
  const flags = (isInstance ? INSTANCE : 0) | (isFlat ? FLAT : 0);
  if (holdsOnlyJson(properties, MOST_JSON_LEVELS)) return `${flags}${JSON.stringify(properties)}`;
  return `${flags | GRAPH}${Buffer.from(encodeEntry(new Version(draft, 0, 0, 0, undefined))).toString('base64')}`;
}

/** A draft that is to be written as it came. */
export function draftFromPayload(payload: string, type: SpaceType, bytes: number): Omit<Draft, 'version'> {
  const draft = decodePayload(payload, type, bytes);
  if (!draft.isFlat && type.versionProperty === undefined) payloads.set(draft.properties, payload);
  return draft;
}

/** The entry as today's class would have it. */
export function decodeRecord(record: string, type: SpaceType): StoredEntry {
  return upgraded(decodeAsStored(record, type));
}

export function decodeAsStored(record: string, type: SpaceType): StoredEntry {
  const tail = headerLength(record);
  const bytes = Number(record.slice(tail, record.indexOf(END, tail)));
  const last = record.lastIndexOf(END);
  const draft = decodePayload(record.slice(last + 1), type, bytes);
  if (type.history?.current) setStoredShape(draft.properties, FIRST_SHAPE);
  if (record[last - 1] === '}') {
    restoreMarks(draft.properties, JSON.parse(record.slice(record.lastIndexOf(END, last - 1) + 1, last)) as Marks);
  }
  return withHeader(record, draft);
}

function decodePayload(payload: string, type: SpaceType, bytes: number): Omit<Draft, 'version'> {
  const flags = Number(payload[0]);
  const properties =
    flags & GRAPH
      ? decodeEntry(0, Buffer.from(payload.slice(1), 'base64'), () => type).properties
      : (JSON.parse(payload.slice(1)) as Properties);
  const id = idIn(properties, type.declaredId);
  return { type, id, properties, isInstance: (flags & INSTANCE) !== 0, isFlat: (flags & FLAT) !== 0, bytes };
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
