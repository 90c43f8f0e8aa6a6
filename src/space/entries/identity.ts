import { inspect } from 'node:util';
import { OptionError } from '../../common/options.js';
import { type DeclaredId, type EntryId, idPropertyIn, type IdValue, idValueOf } from '../../query/ids.js';
import type { Properties } from '../../query/syntax.js';
import { InvalidEntryError } from '../errors.js';

/** Reads the `idProperty` option: a name, names with commas between them, or an array of names. */
export function declaredIdOf(option: string | readonly string[] | undefined): DeclaredId {
  if (option === undefined) return undefined;
  const names: unknown = typeof option === 'string' ? option.split(/\s*,\s*/) : option;
  const isList = Array.isArray(names) && names.length > 0 && names.every((name) => typeof name === 'string' && name);
  if (isList && new Set(names).size === names.length) return [...(names as string[])];
  throw new OptionError('idProperty', `must name one property, or several different ones, not ${inspect(option)}`);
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

export function checkedIdValue(given: unknown, typeName: string, property: string): IdValue {
  const value = idValueOf(given);
  if (typeof value === 'string' || typeof value === 'bigint' || Number.isFinite(value)) return value as IdValue;
  const found =
    value == null ? 'has no value' : `must be text, a number, a date or bytes, not ${inspect(given, { depth: -1 })}`;
  throw new InvalidEntryError(`The id property "${property}" of a ${typeName} ${found}`);
}
