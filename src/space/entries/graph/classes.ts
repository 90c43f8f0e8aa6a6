import type { Class } from '../../../common/decorators.js';
import { Decimal } from '../../../query/decimal.js';
import { Binary, BsonValue, ObjectId, Uuid } from '../../../query/typed-values.js';
import { SpaceDocument } from '../space-document.js';

const byName = new Map<string, Class>();
const names = new WeakMap<Class, string>();

/** Lets stored objects find their class again, by a name that outlives the process. */
export function nameClass(type: Class, name: string): void {
  names.set(type, name);
  byName.set(name, type);
}

for (const type of [SpaceDocument, ObjectId, Uuid, Decimal, Binary, BsonValue])
  nameClass(type, `spaceunit.${type.name}`);

export function nameOfClass(type: Class): string {
  if (!names.has(type)) nameClass(type, type.name);
  return names.get(type)!;
}

export function typeNameOf(type: Class | string): string {
  return typeof type === 'string' ? type : nameOfClass(type);
}

export function classNamed(name: string): Class | undefined {
  return byName.get(name);
}

const obstacles = new WeakMap<object, string | null>();

/** Why an object's own properties are not all of its state, or null if they are. */
export function obstacleToCopying(object: object): string | null {
  const prototype = Object.getPrototypeOf(object) as object | null;
  if (prototype === null || prototype === Object.prototype) return null;
  let obstacle = obstacles.get(prototype);
  if (obstacle === undefined) obstacles.set(prototype, (obstacle = findObstacle(object, prototype)));
  return obstacle;
}

function findObstacle(object: object, prototype: object): string | null {
  const { name } = prototype.constructor ?? Object;
  if (Object.prototype.toString.call(object) !== '[object Object]') return `a ${name}`;
  for (let level: object | null = prototype; level; level = Object.getPrototypeOf(level) as object | null) {
    // Nothing but the source text reveals private members.
    if (/\bthis\.#/.test(String(level.constructor))) return `a ${name}, whose #private members cannot be copied`;
  }
  return null;
}
