/** A valid attribute or property that is reported, and not passed on. */
export interface Unimplemented {
  readonly outcome: 'ignored' | 'unsupported';
  /** Why it is ignored, or what to do instead if it is unsupported. */
  readonly reason?: string;
  /** The values that ask for what happens anyway. They are not reported. */
  readonly neutral: readonly string[];
}

/** Gets one warning. By default the reason is that it tunes a JVM. */
export function ignored(reason?: string, ...neutral: string[]): Unimplemented {
  return { outcome: 'ignored', reason, neutral };
}

/** Stops the start, unless it has one of the `neutral` values. */
export function unsupported(suggestion?: string, ...neutral: string[]): Unimplemented {
  return { outcome: 'unsupported', reason: suggestion, neutral };
}

export const GRID_REPLICATES = 'replication is left to the grid';
