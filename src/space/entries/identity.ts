import { inspect } from 'node:util';
import { OptionError } from '../../common/options.js';
import type { Properties } from '../../query/syntax.js';
import { type Key, keyOf } from '../../query/values.js';
import type { EntryId, IdValue } from './entry-metadata.js';
import { InvalidEntryError } from '../errors.js';

/** Where an entry without any id gets its generated one. */
export const GENERATED_ID = '_id';

/** An entry of a type that declares no id is keyed by the first of these that has a value. */
export const USUAL_IDS: readonly string[] = [GENERATED_ID, 'id', 'Id', 'ID'];

/** The properties of a declared id. Undefined for a type that declares none. */
export type DeclaredId = readonly string[] | undefined;

export function usualIdPropertyOf(properties: Properties): string | undefined {
  if (properties._id != null) return '_id';
  if (properties.id != null) return 'id';
  return USUAL_IDS.find((name) => properties[name] != null);
}

/** Reads the `idProperty` option: a name, names with commas between them, or an array of names. */
export function declaredIdOf(option: string | readonly string[] | undefined): DeclaredId {
  if (option === undefined) return undefined;
  const names: unknown = typeof option === 'string' ? option.split(/\s*,\s*/) : option;
  const isList = Array.isArray(names) && names.length > 0 && names.every((name) => typeof name === 'string' && name);
  if (isList && new Set(names).size === names.length) return [...(names as string[])];
  throw new OptionError('idProperty', `must name one property, or several different ones, not ${inspect(option)}`);
}

/** The id that these properties have. It is not checked. */
export function idIn(properties: Properties, declared: DeclaredId): EntryId {
  if (declared && declared.length > 1) return Object.freeze(declared.map((name) => properties[name] as IdValue));
  return properties[declared?.[0] ?? usualIdPropertyOf(properties) ?? GENERATED_ID] as IdValue;
}

/** Names the property or properties that `idIn` reads. */
export function idPropertyIn(properties: Properties, declared: DeclaredId): string {
  if (!declared) return usualIdPropertyOf(properties) ?? GENERATED_ID;
  return declared.length === 1 ? declared[0]! : declared.join(', ');
}

export function checkedIdIn(properties: Properties, declared: DeclaredId, typeName: string): EntryId {
  if (declared && declared.length > 1) {
    // Frozen, as the space keeps the very array that it hands out.
    return Object.freeze(declared.map((name) => checkedIdValue(properties[name], typeName, name)));
  }
  const name = idPropertyIn(properties, declared);
  return checkedIdValue(properties[name], typeName, name);
}

/** An id as a caller gives it. A compound one is an array, or an object with its properties. */
export function checkedId(id: unknown, declared: DeclaredId, typeName: string): EntryId {
  if (!declared || declared.length === 1) return checkedIdValue(id, typeName, declared?.[0] ?? 'id');
  if (Array.isArray(id) && id.length === declared.length) {
    return declared.map((name, place) => checkedIdValue(id[place], typeName, name));
  }
  if (typeof id === 'object' && id !== null && !Array.isArray(id)) {
    return checkedIdIn(id as Properties, declared, typeName);
  }
  throw new InvalidEntryError(`The id of a ${typeName} is [${declared.join(', ')}], not ${inspect(id, { depth: 0 })}`);
}

export function checkedIdValue(value: unknown, typeName: string, property: string): IdValue {
  if (typeof value === 'string' || typeof value === 'bigint' || Number.isFinite(value)) return value as IdValue;
  const found =
    value == null ? 'has no value' : `must be text, a number or a bigint, not ${inspect(value, { depth: -1 })}`;
  throw new InvalidEntryError(`The id property "${property}" of a ${typeName} ${found}`);
}

/** Text that two ids share exactly when they are equal: JSON, with every digit of an integer. */
export function textOfId(id: EntryId): string {
  if (typeof id === 'object') return `[${id.map(textOfId).join()}]`;
  // A large number prints rounded, as the digits of another integer.
  return typeof id === 'string' ? JSON.stringify(id) : String(Number.isInteger(id) ? BigInt(id) : id);
}

/** A Map key that two ids share exactly when they are equal. */
export function keyOfId(id: EntryId): Key {
  // `keyOf` escapes text that starts with a NUL.
  return typeof id === 'object' ? `\0c${textOfId(id)}` : keyOf(id);
}
