// Jobs and results as they travel. Each is encoded by itself, so that no two share an object on arrival.
import { inspect } from 'node:util';
import { deserialize, serialize } from 'node:v8';
import { inThisRealm } from '../common/realm.js';
import { instancesIn, isPlainValue } from './instances.js';

/** Serialized bytes; a value that is no object; or the fields and the class of a small object without depth. */
export type Encoded = Uint8Array | readonly [value: unknown] | readonly [fields: object, classId: string | undefined];

export interface EncodedError {
  readonly name: string;
  readonly message: string;
  readonly stack: string | undefined;
  readonly classId: string | undefined;
  readonly properties: Record<string, Encoded>;
  readonly cause: EncodedError | undefined;
}

/** The classes that both ends know. An instance of another arrives as a plain object. */
export interface Classes {
  /** Called for each instance that is encoded. */
  idOf(instance: object): string | undefined;
  /** Called for each instance that is decoded. */
  prototypeOf(id: string): object | undefined;
}

const SHORT_TEXT = 256;
const MAX_CAUSES = 8;

/** `instances` is what `instancesIn` has found in the value. */
export function encode(value: unknown, instances: readonly object[], classes: Classes): Encoded {
  if (isSmall(value)) return [value];
  const isRecord = instances[0] === value || (value as object).constructor === Object;
  if (isRecord && Object.values(value as object).every(isSmall)) {
    return [{ ...(value as object) }, instances.length > 0 ? classes.idOf(value as object) : undefined];
  }
  // A copy keeps identity, so on arrival the list points at the copied instances.
  return serialize([value, instances, instances.map((instance) => classes.idOf(instance))]);
}

export function decode(encoded: Encoded, classes: Classes): unknown {
  if (!(encoded instanceof Uint8Array)) {
    return encoded[1] === undefined ? encoded[0] : revive(encoded[0] as object, encoded[1], classes);
  }
  const [value, instances, ids] = inThisRealm(deserialize(encoded)) as [unknown, object[], (string | undefined)[]];
  instances.forEach((instance, index) => revive(instance, ids[index], classes));
  return value;
}

export function isValue(result: Encoded | EncodedError): result is Encoded {
  return !('message' in result);
}

export function encodeError(thrown: unknown, classes: Classes, depth = 0): EncodedError {
  const error = thrown instanceof Error ? thrown : new Error(typeof thrown === 'string' ? thrown : inspect(thrown));
  const properties: Record<string, Encoded> = {};
  for (const [key, value] of Object.entries(error)) {
    try {
      properties[key] = encode(value, instancesIn(value, key), classes);
    } catch {
      // The error matters more than a socket or a callback that hangs on it.
    }
  }
  const cause =
    error.cause === undefined || depth === MAX_CAUSES ? undefined : encodeError(error.cause, classes, depth + 1);
  const [name, message] = [error.name, error.message].map(String) as [string, string];
  return { name, message, stack: error.stack, classId: classes.idOf(error), properties, cause };
}

export function decodeError(encoded: EncodedError, classes: Classes): Error {
  const { name, message, stack, classId, properties, cause } = encoded;
  const error = revive(new Error(message, cause && { cause: decodeError(cause, classes) }), classId, classes);
  const set = (key: string, value: unknown, enumerable: boolean) =>
    Object.defineProperty(error, key, { value, enumerable, writable: true, configurable: true });
  set('name', name, false);
  set('stack', stack, false);
  for (const [key, encoded] of Object.entries(properties)) set(key, decode(encoded, classes), true);
  return error;
}

function revive<T extends object>(object: T, id: string | undefined, classes: Classes): T {
  const prototype = id === undefined ? undefined : classes.prototypeOf(id);
  return prototype ? (Object.setPrototypeOf(object, prototype) as T) : object;
}

function isSmall(value: unknown): boolean {
  return typeof value === 'string' ? value.length <= SHORT_TEXT : isPlainValue(value);
}
