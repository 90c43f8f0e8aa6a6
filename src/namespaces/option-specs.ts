import type { OptionSpec } from './built-in.js';

export const NUMBER: OptionSpec = { type: 'number' };
export const FLAG: OptionSpec = { type: 'boolean' };
export const TEXT: OptionSpec = { type: 'string' };

/** Gets one warning. By default the reason is that it tunes a JVM. */
export function ignored(reason?: string, ...neutral: string[]): OptionSpec {
  return { type: 'ignored', reason, neutral };
}

/** Stops the start, unless it has one of the `neutral` values. */
export function unsupported(suggestion?: string, ...neutral: string[]): OptionSpec {
  return { type: 'unsupported', reason: suggestion, neutral };
}

export const GRID_REPLICATES = 'replication is left to the grid';
