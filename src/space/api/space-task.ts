import { inspect } from 'node:util';
import { type BareDecorator, type Class, MemberMarks } from '../../common/decorators.js';
import { SpaceUnitError } from '../../common/errors.js';
import { checkOptionNames, OptionError } from '../../common/options.js';
import { partitionOf } from '../stores/cluster/routing.js';
import { obstacleToCopying } from '../entries/graph/classes.js';
import { routingPropertyOfClass } from '../entries/types/decorators.js';

/** What became of one job, or of a task on one partition. */
export type TaskResult<Data = unknown> =
  { readonly data: Data; readonly error?: undefined } | { readonly data?: undefined; readonly error: Error };

export interface ExecuteOptions {
  /** A routing value, or an array of them. By default, the task's `@SpaceRouting` property, or else all partitions. */
  readonly routing?: unknown;
}

export interface PartitionTask<View, Data> {
  execute(gigaSpace: View): Data | Promise<Data>;
  reduce?(results: TaskResult<Data>[]): unknown;
}

/** What `reduce` returns, or `execute` if there is no `reduce`. */
export type OutcomeOf<Task> = Task extends { reduce(results: never): infer Result }
  ? Awaited<Result>
  : Task extends { execute(gigaSpace: never): infer Data }
    ? Awaited<Data>
    : never;

export interface GigaSpaceContextOptions {
  /** The id of the GigaSpace bean. It may be left out when the unit has only one, or one with the member's name. */
  readonly name?: string;
}

/** What `@GigaSpaceContext` marks, in beans and in tasks. */
export const gigaSpaceMembers = new MemberMarks<GigaSpaceContextOptions | string>();
const gigaSpaceFields = new MemberMarks<undefined>();

/** Fills a field of a task for `gigaSpace.execute` with the GigaSpace of the partition that it runs on. */
export const TaskGigaSpace: BareDecorator = gigaSpaceFields.optionalDecorator(undefined);

/** Runs a task with the views of some partitions. */
export async function executeTask<View>(
  task: PartitionTask<View, unknown>,
  options: ExecuteOptions,
  views: readonly View[],
): Promise<unknown> {
  checkOptionNames(options, ['routing']);
  if (typeof task?.execute !== 'function') {
    throw new SpaceUnitError(`A task is an object with execute(), which ${inspect(task, { depth: -1 })} is not`);
  }
  const routing = options.routing ?? routingOf(task);
  const targets = routing === undefined ? views : [routing].flat().map((value) => views[placeOf(value, views.length)]!);
  if (!task.reduce) {
    if (targets.length === 1 && !Array.isArray(routing)) return runOn(targets[0]!, task);
    throw new SpaceUnitError('A task for several partitions needs reduce(results). For one, pass { routing }.');
  }
  const settle = (view: View): Promise<TaskResult> =>
    runOn(view, task).then(
      (data) => ({ data }),
      (error: unknown) => ({ error: error instanceof Error ? error : new Error(String(error)) }),
    );
  if (!obstacleToCopying(task)) return task.reduce(await Promise.all(targets.map(settle)));
  const results: TaskResult[] = [];
  for (const view of targets) results.push(await settle(view));
  return task.reduce(results);
}

/** Each run has fields of its own, except that an object with #private members cannot be copied and so takes turns. */
async function runOn<View>(view: View, task: PartitionTask<View, unknown>): Promise<unknown> {
  const own = obstacleToCopying(task)
    ? task
    : (Object.create(Object.getPrototypeOf(task) as object, Object.getOwnPropertyDescriptors(task)) as typeof task);
  const before = new Map<string | symbol, unknown>();
  for (const member of membersToFill(task)) {
    const value: unknown = Reflect.get(own, member);
    if (typeof value === 'function') {
      await value.call(own, view);
    } else {
      before.set(member, value);
      Reflect.set(own, member, view);
    }
  }
  try {
    return await own.execute(view);
  } finally {
    if (own === task) for (const [member, value] of before) Reflect.set(own, member, value);
  }
}

/** A task that is a bean keeps a GigaSpace that it has asked for by name, as that may be another space's. */
function membersToFill(task: object): (string | symbol)[] {
  const type = (task.constructor ?? Object) as Class;
  const contexts = gigaSpaceMembers.of(type).filter(({ member, options }) => {
    const name = typeof options === 'string' ? options : options.name;
    return name === undefined || Reflect.get(task, member) === undefined;
  });
  return [...gigaSpaceFields.of(type), ...contexts].map(({ member }) => member);
}

function routingOf(task: object): unknown {
  const property = routingPropertyOfClass((task.constructor ?? Object) as Class);
  const value: unknown = property === undefined ? undefined : Reflect.get(task, property);
  return typeof value === 'function' ? value.call(task) : value;
}

function placeOf(value: unknown, partitions: number): number {
  const place = partitionOf(value, partitions);
  if (place !== undefined) return place;
  throw new OptionError('routing', `must be a plain value, such as a number or a text, not ${inspect(value)}`);
}
