import { inspect } from 'node:util';
import type { Class } from '../../common/decorators.js';
import { idPropertyIn } from '../../query/ids.js';
import type { Properties } from '../../query/syntax.js';
import type { EntryMetadata } from './entry-metadata.js';
import { InvalidEntryError } from '../errors.js';
import type { GigaSpace } from '../api/giga-space.js';
import { checkedIdIn, declaredIdOf } from './identity.js';
import { SpaceDocument } from './space-document.js';
import { nextStamp } from './stamp.js';
import { typeOptionsOf } from './types/decorators.js';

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

/** Describes an entry that no container handed over, as a version written just now. */
export function describeEntry(entry: object, gigaSpace?: GigaSpace): EntryMetadata {
  const type = typeOfEntry(entry);
  const { typeName, idProperty } = typeof type === 'string' ? { typeName: type } : typeOptionsOf(type);
  const properties = propertiesOf(entry);
  const declaredId = declaredIdOf(idProperty) ?? gigaSpace?.space.types.find(typeName)?.declaredId;
  const id = checkedIdIn(properties, declaredId, typeName);
  return { typeName, idProperty: idPropertyIn(properties, declaredId), declaredId, id, stamp: nextStamp() };
}
