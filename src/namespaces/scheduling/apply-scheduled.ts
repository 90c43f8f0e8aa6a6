import { getOrAdd } from '../../common/collections.js';
import type { Class } from '../../common/decorators.js';
import { SpaceUnitError } from '../../common/errors.js';
import { OptionError } from '../../common/options.js';
import { isClass } from '../../kernel/classes/class-finder.js';
import { descriptorOf } from '../../kernel/classes/members.js';
import type { BeanDefinition, Lifecycle } from '../../kernel/definition.js';
import { callMethod } from '../../kernel/member-hooks.js';
import { leadingSpaceOf } from '../os-core/mode-callbacks.js';
import type { ParserContext } from '../parser-context.js';
import type { UnitSettings } from '../settings.js';
import { scheduledMethods } from './decorators.js';
import { Schedule } from './schedule.js';
import { type Timing, timingOf } from './timing.js';

type Timings = ReadonlyMap<string | symbol, Timing>;

const schedules = new WeakMap<UnitSettings, Schedule[]>();

/** Those that have started in one instance of a unit. */
export function schedulesOf(settings: UnitSettings): Schedule[] {
  return getOrAdd(schedules, settings, () => []);
}

export function applyScheduled(definition: BeanDefinition, type: Class, context: ParserContext): void {
  if (scheduledMethods.of(type).length === 0) return;
  const report = (message: string): void => context.diagnostics.error(definition.location, message);
  const timings = timingsOf(definition, type, context, report);
  // Nobody may ever ask for the bean.
  definition.lazy = false;
  definition.lifecycles.push(scheduling(definition, () => timings, context.settings));
}

/** What a factory makes may have a class that is known only then, so its mistakes end the start. */
export function applyScheduledLate(definition: BeanDefinition, context: ParserContext): void {
  const refuse = (message: string): never => {
    throw new SpaceUnitError(message);
  };
  const timings = (bean: unknown): Timings => {
    const type = (bean as object | undefined)?.constructor;
    if (!isClass(type)) return new Map();
    const found = timingsOf(definition, type, context, refuse);
    if (found.size === scheduledMethods.of(type).length) return found;
    return refuse(context.diagnostics.all.at(-1)!.message);
  };
  definition.lifecycles.push(scheduling(definition, timings, context.settings));
}

function timingsOf(
  { location, prototype }: BeanDefinition,
  type: Class,
  { configuration }: ParserContext,
  report: (message: string) => void,
): Timings {
  const timings = new Map<string | symbol, Timing>();
  for (const { member, options } of scheduledMethods.of(type)) {
    const target = `@Scheduled on ${type.name}.${String(member)}`;
    if (typeof descriptorOf(type, member)?.value !== 'function')
      report(`${target} needs a method that is not #private`);
    if (prototype) report(`${target} needs a singleton, but the bean is a prototype`);
    try {
      const timing = timingOf(options, (text) => configuration.resolvePlaceholders(text, location));
      if (timing) timings.set(member, timing);
    } catch (error) {
      if (!(error instanceof OptionError)) throw error;
      report(`${target}: ${error.message}`);
    }
  }
  return timings;
}

function scheduling(
  { names }: BeanDefinition,
  timingsFor: (bean: unknown) => Timings,
  settings: UnitSettings,
): Lifecycle {
  const all = schedulesOf(settings);
  const own: Schedule[] = [];
  return {
    ready(bean) {
      for (const [member, timing] of timingsFor(bean)) {
        // Inner beans have no names, and several may be of one class.
        const base = `${names[0] ?? (bean as object).constructor.name}.${String(member)}`;
        const twins = all.filter(({ name }) => name === base || name.startsWith(`${base}#`)).length;
        const name = twins === 0 ? base : `${base}#${twins}`;
        const work = (signal: AbortSignal) => callMethod(bean, member, [signal]);
        const schedule = new Schedule(name, timing, work, leadingSpaceOf(settings), settings.logger);
        own.push(schedule);
        all.push(schedule);
        schedule.start();
      }
    },
    stop: () => Promise.all(own.map((schedule) => schedule.stop())),
  };
}
