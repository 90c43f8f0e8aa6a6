import { EVERY_VALUE, intersection, intervalOf } from './intervals.js';
import { readerOf } from './path.js';
import type { IndexShape, Lookup } from './plan.js';
import type { Ordering, Properties } from './syntax.js';
import { ALL_TIME_TEXT, textSpanOf, timeOrValue } from './time.js';
import { compareValues, Kind, kindOf } from './values.js';

/** How to find the first few matches of an ORDER BY without looking at all. */
interface OrderedPlan<Index> {
  /** Yields matches in the order of the index, which is right for all but ISO text. */
  readonly first: readonly Lookup<Index>[];
  /** Yields all that may belong before one of the matches that `first` gave, and may repeat those. */
  mayPrecede(found: readonly { readonly properties: Properties }[]): Lookup<Index>[];
}

/** Undefined if the lookups do not follow the order. */
export function orderedPlanOf<Index extends IndexShape>(
  lookups: readonly Lookup<Index>[] | undefined,
  [ordering, ...further]: readonly Ordering[],
): OrderedPlan<Index> | undefined {
  const main = lookups?.find(({ range }) => !range.interval?.auxiliary);
  if (!lookups || !main || !ordering || ordering.descending || further.length > 0) return undefined;
  const { index, range } = main;
  if (!index.ordered || index.paths[range.prefix.length]?.text !== ordering.path.text) return undefined;
  // An index has absent values first, and an interval has none.
  if (!range.interval && !ordering.nullsFirst) return undefined;
  // The ranges of one constraint share their prefix, and ascend.
  const first = lookups.filter((lookup) => lookup.range.prefix === range.prefix);
  const others = lookups.filter((lookup) => lookup.range.prefix !== range.prefix);
  if (!others.every((lookup) => lookup.range.interval?.auxiliary)) return undefined;

  const read = readerOf(ordering.path);
  const mayPrecede: OrderedPlan<Index>['mayPrecede'] = (found) => {
    const last = found
      .map(({ properties }) => timeOrValue(read(properties)))
      .reduce((a, b) => (compareValues(a, b) < 0 ? b : a), null);
    if (!ordering.coerce || kindOf(last) < Kind.numeric) return others;
    const to = kindOf(last) === Kind.numeric ? Number(last) : Infinity;
    const spellings = { ...intervalOf([ALL_TIME_TEXT[0], textSpanOf(to)[1]]), times: { from: -Infinity, to } };
    const searched = first.map((lookup) => lookup.range.interval ?? EVERY_VALUE);
    const earlier = intersection(searched, [spellings]);
    return [...others, ...earlier.map((interval) => ({ index, range: { prefix: range.prefix, interval } }))];
  };
  return { first, mayPrecede };
}
