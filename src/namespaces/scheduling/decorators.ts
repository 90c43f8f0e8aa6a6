import { getOrAdd } from '../../common/collections.js';
import { option, type OptionsOf } from '../../common/declaration.js';
import { type AnyMemberDecorator, MemberMarks } from '../../common/decorators.js';
import { SpaceUnitError } from '../../common/errors.js';

export const SCHEDULE_OPTIONS = {
  /** When to run, such as `0 3 * * *`. With six fields, the first is the second. */
  cron: option.text(),
  /** The zone of `cron`, such as `Europe/Oslo`. Default: UTC. */
  timeZone: option.text(),
  /** In place of `cron`: the milliseconds from the end of one run to the start of the next. */
  interval: option.milliseconds({ min: 1 }),
  /** The milliseconds before the first run by `interval`. Default: one interval. */
  initialDelay: option.integer({ min: 0 }),
  /** How many milliseconds a stop waits for a run. */
  shutdownTimeout: option.milliseconds().default(10_000),
};

type Stated = OptionsOf<typeof SCHEDULE_OPTIONS>;

/** Each may be a text with placeholders, such as `'${sweep.interval:60000}'`. */
export type ScheduledOptions = { readonly [Name in keyof Stated]: Stated[Name] | string };

export const scheduledMethods = new MemberMarks<ScheduledOptions>();

const marked = new WeakMap<object, Set<string | symbol>>();

/**
 * Calls a method by cron or by interval, while its instance is the primary. A text is a cron pattern. The method is
 * given an AbortSignal, which aborts when the unit stops or becomes a backup.
 */
export function Scheduled(when: ScheduledOptions | string): AnyMemberDecorator {
  if (arguments.length !== 1) {
    throw new SpaceUnitError("@Scheduled needs a schedule, such as { cron: '0 3 * * *' } or { interval: 60_000 }");
  }
  const mark = scheduledMethods.decorator(typeof when === 'string' ? { cron: when } : when);
  return (target: unknown, second: string | symbol | ClassMemberDecoratorContext): void => {
    const [owner, member, isStatic] =
      typeof second === 'object'
        ? [second.metadata, second.name, second.static]
        : [target as object, second, typeof target === 'function'];
    // Either mark would be lost without a word.
    if (isStatic) throw new SpaceUnitError(`@Scheduled cannot run the static method ${String(member)}()`);
    const members = getOrAdd(marked, owner, () => new Set());
    if (members.has(member)) {
      throw new SpaceUnitError(`${String(member)}() has @Scheduled twice: give each schedule a method of its own`);
    }
    members.add(member);
    mark(target as object, second as string);
  };
}
