// What a service throws, in a form that a space can store.
import { inspect } from 'node:util';
import { isNativeError } from 'node:util/types';
import { copyOfValue } from '../space/entries/graph/copy.js';
import { RemoteAccessError, RemoteLookupError, RemoteTimeoutError } from './errors.js';

export type Thrown =
  | { readonly value: unknown }
  | {
      readonly name: string;
      readonly message: string;
      readonly stack: string;
      readonly properties: Record<string, unknown>;
      readonly cause?: Thrown;
      readonly errors?: readonly Thrown[];
    };

/** Also ends a ring of causes. */
const MOST_LEVELS = 8;

/** The classes that every process has. */
const CLASSES = [TypeError, RangeError, SyntaxError, RemoteAccessError, RemoteLookupError, RemoteTimeoutError];

export function describeThrown(error: unknown, level = 0): Thrown {
  if (!(error instanceof Error || isNativeError(error))) return { value: (copied(error) ?? [inspect(error)])[0] };
  const inner = (one: unknown) => describeThrown(one, level + 1);
  // The error matters more than a socket or a callback that hangs on it.
  const properties = Object.entries(error).flatMap(([key, value]) => copied(value)?.map((copy) => [key, copy]) ?? []);
  return {
    name: error.name,
    message: error.message,
    stack: error.stack ?? '',
    properties: Object.fromEntries(properties) as Record<string, unknown>,
    ...(level < MOST_LEVELS && error.cause !== undefined && { cause: inner(error.cause) }),
    ...(level < MOST_LEVELS && error instanceof AggregateError && { errors: error.errors.map(inner) }),
  };
}

export function reviveThrown(thrown: Thrown): unknown {
  if (!('message' in thrown)) return thrown.value;
  const { name, message, stack, properties, cause, errors } = thrown;
  const options = cause && { cause: reviveThrown(cause) };
  const error = errors
    ? new AggregateError(errors.map(reviveThrown), message, options)
    : new (CLASSES.find((type) => type.name === name) ?? Error)(message, options);
  for (const [key, value] of Object.entries({ ...properties, name, stack })) {
    const enumerable = Object.hasOwn(properties, key);
    Object.defineProperty(error, key, { value, enumerable, writable: true, configurable: true });
  }
  return error;
}

function copied(value: unknown): [unknown] | undefined {
  try {
    return [copyOfValue(value, 'error')];
  } catch {
    return undefined;
  }
}
