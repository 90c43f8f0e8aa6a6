import { clockOf } from '../../common/cron.js';
import { readOptions } from '../../common/declaration.js';
import { checkOptionNames, OptionError } from '../../common/options.js';
import { SCHEDULE_OPTIONS, type ScheduledOptions } from './decorators.js';

export interface Timing {
  /** Whether a run is due at a time of the wall clock, which may be set, and not after a length of time. */
  readonly followsClock: boolean;
  readonly shutdownTimeout: number;
  /** When a run is due, in epoch milliseconds, given when the last one was. Undefined if none is left. */
  next(last: number | undefined): number | undefined;
}

/** Throws an OptionError at the first mistake. Undefined if `resolve` gives that, having reported a placeholder. */
export function timingOf(stated: ScheduledOptions, resolve: (text: string) => string | undefined): Timing | undefined {
  const options: Record<string, unknown> = { ...checkOptionNames(stated, Object.keys(SCHEDULE_OPTIONS)) };
  for (const [name, { facts }] of Object.entries(SCHEDULE_OPTIONS)) {
    const value = options[name];
    if (typeof value !== 'string') continue;
    const text = resolve(value)?.trim();
    if (text === undefined) return undefined;
    options[name] = facts.type !== 'text' && /^\d+$/.test(text) ? Number(text) : text;
  }
  const { cron, timeZone, interval, initialDelay, shutdownTimeout } = readOptions(SCHEDULE_OPTIONS, options);

  if (cron === undefined) {
    if (interval === undefined) throw new OptionError('cron', 'or interval is required');
    if (timeZone !== undefined) throw new OptionError('timeZone', 'goes with cron, not with interval');
    const next = (last?: number) => Date.now() + (last === undefined ? (initialDelay ?? interval) : interval);
    return { followsClock: false, shutdownTimeout, next };
  }
  if (interval !== undefined) throw new OptionError('cron', 'cannot be combined with interval');
  if (initialDelay !== undefined) throw new OptionError('initialDelay', 'goes with interval, not with cron');
  const clock = clockOf(cron, checkedZone(timeZone ?? 'UTC'));
  // A clock that is set back repeats no run.
  const next = (last = 0) => clock.nextRun(new Date(Math.max(last, Date.now())))?.getTime();
  return { followsClock: true, shutdownTimeout, next };
}

function checkedZone(timeZone: string): string {
  try {
    return new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
  } catch {
    throw new OptionError('timeZone', `must be a zone such as "Europe/Oslo", not "${timeZone}"`);
  }
}
