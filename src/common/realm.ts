import { getHeapStatistics } from 'node:v8';

/** Under Jest this code runs in a context of its own, while Node.js makes its objects in the main one. */
const IS_IN_SANDBOX = !(getHeapStatistics() instanceof Object);

const BUILT_INS = new Map<string, { prototype: object }>(Object.entries({ Object, Array, Date, Map, Set, RegExp }));

/** Gives what Node.js has deserialised the prototypes of this context, so that `instanceof Date` holds for a date. */
export function inThisRealm<Value>(value: Value): Value {
  if (IS_IN_SANDBOX) adopt(value);
  return value;
}

function adopt(value: unknown): void {
  if (typeof value !== 'object' || value === null) return;
  const prototype = Object.getPrototypeOf(value) as object | null;
  const own = BUILT_INS.get(prototype?.constructor.name ?? '')?.prototype;
  if (own === undefined || own === prototype) return;
  Object.setPrototypeOf(value, own);
  const inner: unknown[] =
    value instanceof Map || value instanceof Set ? [...value.entries()].flat() : Object.values(value);
  for (const one of inner) adopt(one);
}
