import { OptionError, required, wholeNumber } from '../../common/options.js';
import { LONGEST_TIMER } from '../../common/timer.js';

/** The message leaves the value out, as it may be a password. */
export function text(option: string, value: string | undefined): string {
  if (typeof required(option, value) === 'string') return value as string;
  throw new OptionError(option, `must be text, not a value of type ${typeof value}`);
}

export function requestTimeout(milliseconds = 10_000, option = 'requestTimeout'): number {
  return Math.min(wholeNumber(option, milliseconds, 1), LONGEST_TIMER);
}
