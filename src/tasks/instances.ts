import { types } from 'node:util';
import { obstacleToCopying } from '../space/entries/graph/classes.js';
import { NotTransferableError } from './errors.js';

const ADVICE = 'Only data can travel: pass what it is made from, or make it a @UserResource.';

/** Lists the instances of classes within a value, and throws if anything in it would not survive a copy. */
export function instancesIn(root: unknown, label: string): object[] {
  const instances: object[] = [];
  const seen = new Set<object>();
  const path: (string | number)[] = [];

  const refuse = (what: string): never => {
    const place = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`)).join('');
    throw new NotTransferableError(`${label}${place} is ${what}. ${ADVICE}`);
  };
  const enter = (step: string | number, value: unknown): void => {
    if (isPlainValue(value)) return;
    path.push(step);
    visit(value);
    path.pop();
  };
  const visit = (value: unknown): void => {
    if (typeof value === 'function' || typeof value === 'symbol') refuse(`a ${typeof value}`);
    if (typeof value !== 'object' || value === null || seen.has(value)) return;
    seen.add(value);
    if (types.isProxy(value)) refuse('a Proxy');
    const prototype = Object.getPrototypeOf(value) as object | null;
    if (prototype !== Object.prototype && prototype !== null) {
      if (Array.isArray(value)) return value.forEach((item, index) => enter(index, item));
      if (value instanceof Map || value instanceof Set) {
        return [...(value as Iterable<unknown>)].forEach((item, index) => enter(index, item));
      }
      if (isCopiedWhole(value)) return;
      const obstacle = obstacleToCopying(value);
      if (obstacle) refuse(obstacle);
      instances.push(value);
    }
    for (const key of Object.keys(value)) enter(key, (value as Record<string, unknown>)[key]);
  };

  visit(root);
  return instances;
}

export function isPlainValue(value: unknown): boolean {
  return value === null || (typeof value !== 'object' && typeof value !== 'function' && typeof value !== 'symbol');
}

function isCopiedWhole(value: object): boolean {
  return (
    ArrayBuffer.isView(value) ||
    value instanceof Date ||
    value instanceof RegExp ||
    value instanceof ArrayBuffer ||
    value instanceof Error
  );
}
