// The failure policy of docs/archiving.md, as pure functions. Times are in milliseconds, on any one clock.

/** How a call ended. `unknown` and `timeout` may be the fault of an entry or of the target. */
export type Outcome = 'success' | 'outage' | 'setup' | 'rejected' | 'timeout' | 'unknown';

export interface Limits {
  readonly maxAttempts: number;
  readonly recoveryInterval: number;
}

/** What a container knows about its target. */
export interface Health {
  /** Why the whole container is backing off, if it is. */
  readonly outage: 'outage' | 'setup' | undefined;
  /** Since when the target is presumed down: new entries failed for an unknown reason, and nothing has succeeded since. */
  readonly downSince: number | undefined;
  /** The back-offs since the last success. */
  readonly backOffs: number;
  /** No call begins before this time. */
  readonly resumeAt: number;
  /** No entry that has failed alone is tried again before this time. */
  readonly retryAt: number;
  /** New entries go ahead of retries until this time, or until one has been tried if it is Infinity. */
  readonly newFirstUntil: number;
}

export const HEALTHY: Health = {
  outage: undefined,
  downSince: undefined,
  backOffs: 0,
  resumeAt: 0,
  retryAt: 0,
  newFirstUntil: 0,
};

/** One call of a listener or handler. */
export interface Call {
  readonly outcome: Outcome;
  /** How many entries the outcome is about. */
  readonly size: number;
  /** When the first call with these entries failed. Undefined if they are new. */
  readonly failingSince: number | undefined;
  /** How often its one entry has failed alone before. */
  readonly attempts: number;
  readonly startedAt: number;
  readonly endedAt: number;
  /** A random number from 0 to 1, which keeps containers from retrying in step. */
  readonly jitter: number;
}

/** What becomes of the call's entries. */
export type Action =
  /** They are done. With `acquit`, the target was at fault, so all suspects start afresh. */
  | { readonly kind: 'commit'; readonly acquit: boolean }
  /** They go back as they were. */
  | { readonly kind: 'return' }
  /** They are tried again in parts of this size. */
  | { readonly kind: 'split'; readonly size: number }
  | { readonly kind: 'retry'; readonly at: number }
  | { readonly kind: 'park' };

const FIRST_DELAY = 50;
/** An unknown error parks an entry only after this long, so that a hiccup of the target does not. */
export const LEAST_FAILING_TIME = 1000;
/** While the target is presumed down, calls are apart by this share of the time that it has been. */
const SLOWDOWN = 1 / 10_000;

export function decide(health: Health, call: Call, limits: Limits): { health: Health; action: Action } {
  const { outcome, size, failingSince, attempts, startedAt, endedAt } = call;
  const isNew = failingSince === undefined;
  const backOff = (count: number): number =>
    endedAt + Math.min(limits.recoveryInterval, FIRST_DELAY * 2 ** count) * (1 - call.jitter / 2);
  const newFirstUntil = isNew && health.newFirstUntil === Infinity ? 0 : health.newFirstUntil;

  if (outcome === 'success') {
    // A call that was already under way may have been answered just before the target went down.
    const isStale = startedAt < (health.downSince ?? -Infinity);
    const action = { kind: 'commit', acquit: attempts > 0 } as const;
    return { health: isStale ? health : { ...HEALTHY, newFirstUntil }, action };
  }

  if (outcome === 'outage' || outcome === 'setup') {
    // Calls that were in flight together have met the same fault.
    const pause =
      endedAt < health.resumeAt ? {} : { resumeAt: backOff(health.backOffs), backOffs: health.backOffs + 1 };
    return { health: { ...health, outage: outcome, ...pause }, action: { kind: 'return' } };
  }

  const halves = { kind: 'split', size: Math.ceil(size / 2) } as const;
  const isLastAttempt = attempts + 1 >= limits.maxAttempts;
  if (outcome === 'rejected') {
    const action: Action = size > 1 ? halves : isLastAttempt ? { kind: 'park' } : { kind: 'retry', at: endedAt };
    return { health: { ...health, outage: undefined, newFirstUntil }, action };
  }

  const downSince = health.downSince ?? (isNew ? endedAt : undefined);
  let next: Health = { ...health, outage: undefined, downSince, newFirstUntil };
  if (downSince !== undefined) {
    next = {
      ...next,
      resumeAt: endedAt + Math.min(limits.recoveryInterval, Math.floor((endedAt - downSince) * SLOWDOWN)),
    };
    if (!isNew) next = { ...next, newFirstUntil: Infinity };
    if (attempts > 0) next = { ...next, retryAt: backOff(health.backOffs), backOffs: health.backOffs + 1 };
  } else if (outcome === 'timeout') {
    // An entry that hangs gets at most half of the time.
    next = { ...next, newFirstUntil: endedAt + (endedAt - startedAt) };
  }

  if (size > 1) return { health: next, action: outcome === 'timeout' ? { kind: 'split', size: 1 } : halves };
  const parks = isLastAttempt && downSince === undefined && endedAt - failingSince! >= LEAST_FAILING_TIME;
  return {
    health: next,
    action: parks ? { kind: 'park' } : { kind: 'retry', at: attempts === 0 ? endedAt : backOff(attempts - 1) },
  };
}
