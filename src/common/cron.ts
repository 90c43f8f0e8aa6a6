import { createRequire } from 'node:module';
import type * as Croner from 'croner';
import { messageOf } from './errors.js';
import { OptionError } from './options.js';

/** A clock that has not been started. */
export function clockOf(pattern: string, timezone: string): Croner.Cron {
  const { Cron } = createRequire(import.meta.url)('croner') as typeof Croner;
  try {
    const clock = new Cron(pattern, { timezone, protect: true });
    if (clock.nextRun()) return clock;
    throw new Error('that time never comes');
  } catch (error) {
    const reason = messageOf(error).replace(/^Cron\w*: /, '');
    throw new OptionError('cron', `must be a schedule such as "0 1 * * *", not "${pattern}": ${reason}`);
  }
}
