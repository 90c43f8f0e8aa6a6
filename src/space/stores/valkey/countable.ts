import { yieldsOnlyMatches } from '../../../query/plan.js';
import type { Selection } from '../store.js';
import type { Probe } from './scan.js';
import type { LexRange } from './sort-key.js';

/** Those of a probe's ranges that have nothing but matches, and share no entry with another of them. */
export function countableRanges({ table, ranges, lookups }: Probe, { query, skip }: Selection): Set<LexRange> {
  if (skip) return new Set();
  const all = lookups ?? [{ index: table.indexOn([])!, range: { prefix: [] } }];
  // An entry has one member in an ordered index, and may have others elsewhere.
  if (!all.every(({ index }) => index === all[0]!.index && index.ordered)) return new Set();
  const spans = ranges
    .map((range, place) => ({ range, lookup: all[place]!, low: bytesOf(range[0]), high: bytesOf(range[1]) }))
    .sort((a, b) => a.low.compare(b.low));
  const countable = new Set<LexRange>();
  let reached: Buffer = Buffer.alloc(0);
  spans.forEach(({ range, lookup, low, high }, place) => {
    const isApart = reached.compare(low) <= 0 && high.compare(spans[place + 1]?.low ?? high) <= 0;
    if (isApart && yieldsOnlyMatches(lookup, query.condition)) countable.add(range);
    if (high.compare(reached) > 0) reached = high;
  });
  return countable;
}

function bytesOf(bound: string): Buffer {
  return Buffer.from(bound.slice(1));
}
