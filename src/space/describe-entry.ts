import { inspect } from 'node:util';
import type { Class } from '../common/decorators.js';
import type { Properties } from '../query/syntax.js';
import type { EntryId, EntryMetadata } from './entry-metadata.js';
import { InvalidEntryError } from './errors.js';
import type { GigaSpace } from './giga-space.js';
import { SpaceDocument } from './space-document.js';
import { nextStamp } from './stamp.js';
import { typeOptionsOf } from './types/decorators.js';
import { usualIdPropertyOf } from './types/space-type.js';
import type { TypeRegistry } from './types/type-registry.js';

/** A document's properties, or an instance itself. It is no copy. */
export function propertiesOf(entry: object): Properties {
  return (entry instanceof SpaceDocument ? entry.properties : entry) as Properties;
}

/** A document's type name, or an instance's class. */
export function typeOfEntry(entry: unknown): Class | string {
  if (entry instanceof SpaceDocument) return entry.typeName;
  const type = typeof entry === 'object' && !Array.isArray(entry) ? entry?.constructor : undefined;
  if (typeof type === 'function' && type !== Object && type !== Promise) return type as Class;
  const shown = inspect(entry, { depth: -1, maxStringLength: 40 });
  throw new InvalidEntryError(`${shown} has no type. Use a SpaceDocument or an instance of a class.`);
}

/** Whether one of the entries is a document of a type whose id property is still to be decided. */
export function hasNewType(entries: readonly object[], types: TypeRegistry): boolean {
  return entries.some(
    (entry) => entry instanceof SpaceDocument && types.find(entry.typeName)?.idProperty === undefined,
  );
}

export function checkedId(id: unknown, typeName: string, idProperty: string): EntryId {
  if (typeof id === 'string' || typeof id === 'bigint' || Number.isFinite(id)) return id as EntryId;
  const found = id == null ? 'has no value' : `must be text, a number or a bigint, not ${inspect(id, { depth: -1 })}`;
  throw new InvalidEntryError(`The id property "${idProperty}" of a ${typeName} ${found}`);
}

/** Describes an entry that no container handed over, as a version written just now. */
export function describeEntry(entry: object, gigaSpace?: GigaSpace): EntryMetadata {
  const type = typeOfEntry(entry);
  const { typeName, idProperty: declared } = typeof type === 'string' ? { typeName: type } : typeOptionsOf(type);
  const properties = propertiesOf(entry);
  const idProperty =
    declared ?? gigaSpace?.space.types.find(typeName)?.idProperty ?? usualIdPropertyOf(properties) ?? 'id';
  return { typeName, idProperty, id: checkedId(properties[idProperty], typeName, idProperty), stamp: nextStamp() };
}
