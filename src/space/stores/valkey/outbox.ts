import type { RecordedChange } from '../../../connectors/tables.js';
import type { Properties } from '../../../query/syntax.js';
import { changeBetween } from '../outbox.js';
import type { TypeRegistry } from '../../entries/types/type-registry.js';
import { decodeRecord } from './record.js';

/** The change in an entry of the outbox. A server cannot read an entry, and so keeps the records on either side of it. */
export function changeIn(properties: Properties, types: TypeRegistry): RecordedChange {
  if (properties.change) return properties.change as RecordedChange;
  const type = types.of(properties.typeName as string);
  const versionIn = (record: unknown) => (record ? decodeRecord(record as string, type) : undefined);
  const change = changeBetween(versionIn(properties.before), versionIn(properties.after));
  return properties.whole ? { ...change, changed: undefined } : change;
}
