let last = 0;

/** Microseconds since 1970, and above every stamp that this process has issued or seen. */
export function nextStamp(): number {
  return (last = Math.max(last + 1, Date.now() * 1000));
}

/** Keeps stamps rising after a restart, even when the clock has been set back. */
export function advanceStampsPast(stamp: number): void {
  last = Math.max(last, stamp);
}
