import type { Class } from '../common/decorators.js';
import { membersOf } from './classes/members.js';
import type { Ordered } from './conventions.js';

/** Sorts the beans that implement Ordered before the rest, lowest first. `getOrder` alone could be any method. */
export function inOrder<Bean>(beans: readonly Bean[]): Bean[] {
  const ranked = beans.map((bean) => {
    const type = (bean as object | undefined)?.constructor as Class | undefined;
    const names =
      typeof (bean as Partial<Ordered> | undefined)?.getOrder === 'function' && type && membersOf(type).typeNames;
    const group = names ? ['PriorityOrdered', 'Ordered'].findIndex((name) => names.has(name)) : -1;
    return group < 0 ? { bean, group: 2, order: 0 } : { bean, group, order: (bean as Ordered).getOrder() };
  });
  return ranked.sort((a, b) => a.group - b.group || a.order - b.order).map(({ bean }) => bean);
}
