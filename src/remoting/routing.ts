import { inspect } from 'node:util';
import { getOrAdd } from '../common/collections.js';
import { type AnyMemberDecorator, type Class, MemberMarks } from '../common/decorators.js';
import { SpaceUnitError } from '../common/errors.js';
import { SpaceDocument } from '../space/entries/space-document.js';
import { partitionOf } from '../space/stores/cluster/routing.js';
import { type Call, labelOf } from './protocol.js';

interface RoutingMark {
  readonly index: number;
  /** The method or property of the argument that gives the routing value. */
  readonly member: string | undefined;
}

type RoutingDecorator = AnyMemberDecorator & ((target: object, method: string | symbol, index: number) => void);

const marks = new MemberMarks<RoutingMark>();
const marksByClass = new WeakMap<Class, ReadonlyMap<string | symbol, RoutingMark>>();

function decorator(member?: string) {
  return (target: object, method: string, index?: unknown): void =>
    marks.decorator({ index: typeof index === 'number' ? index : 0, member })(target, method);
}

/**
 * Marks the parameter whose value chooses a call's partition. On a method, it marks the first parameter.
 * A string names the method or the property of the argument that gives the value.
 */
export const Routing = ((first?: object | string, method?: string, index?: unknown) =>
  method === undefined
    ? decorator(first as string | undefined)
    : decorator()(first as object, method, index)) as RoutingDecorator & ((member?: string) => RoutingDecorator);

type Routable = Pick<Call, 'lookupName' | 'methodName' | 'args'>;

/** The partition that a class's `@Routing` gives a call, if the method has one. */
export function markedPartition(type: Class, call: Routable, partitions: number): number | undefined {
  const byMethod = getOrAdd(marksByClass, type, () => new Map(marks.of(type).map((one) => [one.member, one.options])));
  const mark = byMethod.get(call.methodName);
  return mark && partitionFor(routingValue(call.args[mark.index], mark.member), call, partitions);
}

export function partitionFor(routing: unknown, call: Routable, partitions: number): number {
  const partition = partitionOf(routing, partitions);
  if (partition !== undefined) return partition;
  throw new SpaceUnitError(
    `The routing value of ${labelOf(call)} must be a plain value, such as a number or a text, ` +
      `not ${inspect(routing, { depth: -1 })}`,
  );
}

function routingValue(argument: unknown, member: string | undefined): unknown {
  if (member === undefined || argument == null) return argument;
  const value: unknown = Reflect.get(Object(argument) as object, member);
  if (typeof value === 'function') return value.call(argument);
  return argument instanceof SpaceDocument ? (argument.getProperty(member) ?? value) : value;
}
