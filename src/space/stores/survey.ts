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

export function addSurveys(a: Survey, b: Survey): Survey {
  return {
    entries: a.entries + b.entries,
    bytes: a.bytes + b.bytes,
    crowded: a.crowded || b.crowded,
    leaseLeft: Math.min(a.leaseLeft, b.leaseLeft),
  };
}
