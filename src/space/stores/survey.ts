/** The matches that wait for a container, as far as a store can tell without reading them. */
export interface Survey {
  readonly entries: number;
  /** By the space's estimate of their memory. */
  readonly bytes: number;
  /** Whether they take as much room as is left, in any partition. */
  readonly crowded: boolean;
  /** How many milliseconds are left of the first of their leases to end. */
  readonly leaseLeft: number;
}

/** The matches of a selection, claimed ones included. */
export interface Waiting {
  readonly entries: number;
  /** Infinity if there are none. Of those that are only on disk, the first in write order stands for all. */
  readonly oldestStamp: number;
}

export function addSurveys(a: Survey, b: Survey): Survey {
  return {
    entries: a.entries + b.entries,
    bytes: a.bytes + b.bytes,
    crowded: a.crowded || b.crowded,
    leaseLeft: Math.min(a.leaseLeft, b.leaseLeft),
  };
}
