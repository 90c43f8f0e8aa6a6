import { inspect } from 'node:util';
import { SpaceUnitError } from './errors.js';
import { didYouMean } from './near-miss.js';

/** An option has a value that its class cannot work with. */
export class OptionError extends SpaceUnitError {
  constructor(
    /** The option's name in code, such as `batchSize`. */
    readonly option: string,
    readonly problem: string,
  ) {
    super(`${option} ${problem}`);
  }
}

/** Plain JavaScript has no compiler to catch a misspelt name, which would leave the default in force. */
export function checkOptionNames<Options extends object>(options: Options, names: readonly string[]): Options {
  if (typeof options !== 'object' || options === null) {
    throw new OptionError('options', `must be an object, such as { ${names[0]}: … }, not ${inspect(options)}`);
  }
  for (const name in options) {
    if (names.includes(name) || options[name] === undefined) continue;
    throw new OptionError(
      name,
      `is no option. ${didYouMean(name, names) ?? `There are ${names.join(', ') || 'none'}.`}`,
    );
  }
  return options;
}

/** The message leaves the value out, as it may be a password. */
export function text(option: string, value: unknown): string {
  if (typeof required(option, value) === 'string') return value as string;
  throw new OptionError(option, `must be text, not a value of type ${typeof value}`);
}

export function wholeNumber(option: string, value: number, least: number): number {
  if (Number.isInteger(value) && value >= least) return value;
  throw new OptionError(option, `must be a whole number of at least ${least}, not ${inspect(value)}`);
}

/** A length of time, which may be `Infinity`. */
export function duration(option: string, value: number): number {
  if (typeof value === 'number' && value >= 0) return value;
  throw new OptionError(option, `must be a number that is not negative, not ${inspect(value)}`);
}

export function oneOf<T extends string>(option: string, value: T, allowed: readonly T[]): T {
  if (allowed.includes(value)) return value;
  throw new OptionError(option, `must be one of ${allowed.join(', ')}, not "${value}"`);
}

export function list<T>(option: string, value: readonly T[]): readonly T[] {
  if (Array.isArray(value)) return value as readonly T[];
  throw new OptionError(option, `must be an array, not ${inspect(value, { depth: -1 })}`);
}

export function required<T>(option: string, value: T | null | undefined): T {
  if (value == null || value === '') throw new OptionError(option, 'is required');
  return value;
}

export function flag(option: string, value: boolean): boolean {
  if (typeof value === 'boolean') return value;
  throw new OptionError(option, `must be true or false, not ${inspect(value)}`);
}
