import { lineage, type Class } from '../../common/decorators.js';
import { declares } from '../../kernel/classes/members.js';

/** What `@Autowired` or `@Value` says of a parameter. */
export type ParameterMark = { readonly bean: { name?: string; required?: boolean } } | { readonly text: string };

/** A method's name, or `undefined` for the constructor. */
type Callee = string | symbol | undefined;

const marks = new WeakMap<object, Map<Callee, ParameterMark[]>>();

export function markParameter(target: object, callee: Callee, index: number, mark: ParameterMark): void {
  const type = callee === undefined ? target : target.constructor;
  const ofClass = marks.get(type) ?? new Map<Callee, ParameterMark[]>();
  marks.set(type, ofClass.set(callee, Object.assign(ofClass.get(callee) ?? [], { [index]: mark })));
}

export function parameterMark(type: Class, callee: Callee, index: number): ParameterMark | undefined {
  const declaring = lineage(type).findLast((ancestor) => declares(ancestor, String(callee ?? 'constructor')));
  return marks.get(declaring ?? type)?.get(callee)?.[index];
}
