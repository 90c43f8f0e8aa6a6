import { indexName } from '../../../query/path.js';
import { orderedPlanOf } from '../../../query/plan-order.js';
import { equalitiesOf, fittingIndexes, type Lookup, planOf } from '../../../query/plan.js';
import type { Path } from '../../../query/syntax.js';
import { inWriteOrder } from '../arrange.js';
import { MOST_INDEXES, type QueryPlan, type Selection, type StoredEntry } from '../store.js';
import type { Searchable, SortedIndex, Visitor } from './sorted-index.js';
import type { Table } from './table.js';

/** Looks at no more than `budget` entries, and gives undefined if those were not enough. */
export type Strategy = (budget: number) => StoredEntry[] | undefined;

export type Filter = (entry: StoredEntry) => boolean;

/** Up to `max` free matches, in whatever order is cheapest. */
export function anyMatches(table: Table, selection: Selection, max: number, consuming: boolean): StoredEntry[] {
  const plan = planOf(selection.query.condition, table.searchable);
  // Scanning the table from its start would step over all that earlier batches have held or removed.
  const lookups = plan ?? (consuming && max !== Infinity ? [{ index: table.index([]), range: { prefix: [] } }] : plan);
  return collect(table, lookups, filterOf(selection), max, Infinity)!;
}

/** Free matches among which are the first `max` by the query's ORDER BY. */
export function matchesToSort(table: Table, selection: Selection, max: number): StoredEntry[] {
  const lookups = planOf(selection.query.condition, table.searchable);
  const ordered = max < Infinity ? orderedPlanOf(lookups, selection.query.orderBy) : undefined;
  const filter = filterOf(selection);
  if (!ordered) return collect(table, lookups, filter, Infinity, Infinity)!;
  const first = collect(table, ordered.first, filter, max, Infinity)!;
  return [...new Set([...first, ...collect(table, ordered.mayPrecede(first), filter, Infinity, Infinity)!])];
}

/** The first `max` free entries in write order that pass `filter`, which lets only matches pass. */
export function oldestMatches(table: Table, selection: Selection, max: number, filter = filterOf(selection)) {
  const sorted = sortingStrategy(table, selection, max, filter);
  if (max === Infinity) return sorted(Infinity)!;
  const { index, prefix } = writeOrderIndex(table, selection, []);
  return race(max, (budget) => collect(table, [{ index, range: { prefix } }], filter, max, budget), sorted);
}

export function sortingStrategy(table: Table, selection: Selection, max: number, filter: Filter): Strategy {
  return (budget) =>
    collect(table, planOf(selection.query.condition, table.searchable), filter, Infinity, budget)
      ?.sort(inWriteOrder)
      .slice(0, max);
}

/**
 * No index is in write order across a range of values. Walking in write order is quick when matches are many,
 * and sorting them all when they are few, so both get a doubling budget until one is through.
 */
export function race(max: number, first: Strategy, second: Strategy): StoredEntry[] {
  for (let budget = 2 * max + 16; ; budget *= 2) {
    const found = first(budget) ?? second(budget);
    if (found) return found;
  }
}

/** An index in which the selection's equalities, and then the `further` paths, leave entries in write order. */
export function writeOrderIndex(
  table: Table,
  selection: Selection,
  further: readonly Path[],
): { index: SortedIndex; prefix: readonly unknown[] } {
  const { paths, values } = equalitiesOf(selection.query.condition);
  const fitting = [...paths, ...further];
  const exists = table.searchable.some((index) => index.ordered && indexName(index.paths) === indexName(fitting));
  const fits = exists || table.indexCount < MOST_INDEXES;
  return { index: table.index(fits ? fitting : further) as SortedIndex, prefix: fits ? values : [] };
}

export function addFittingIndexes(table: Table, selection: Selection): void {
  for (const paths of fittingIndexes(selection.query.condition)) {
    const isServed = table.searchable.some(
      (index) => index.ordered && indexName(index.paths.slice(0, paths.length)) === indexName(paths),
    );
    if (!isServed && table.indexCount < MOST_INDEXES) table.index(paths);
  }
}

export function explain(table: Table, selection: Selection): QueryPlan {
  const lookups = planOf(selection.query.condition, table.searchable);
  let examined = 0;
  let matched = 0;
  scan(table, lookups, (entry) => {
    examined++;
    if (selection.test(entry.properties)) matched++;
    return false;
  });
  const indexes = [...new Set(lookups?.map(({ index }) => indexName(index.paths)))];
  return { typeName: table.type.name, indexes, examined, matched };
}

type Lookups = readonly Lookup<Searchable>[] | undefined;

function filterOf({ test, skip }: Selection): Filter {
  return skip ? (entry) => !skip(entry) && test(entry.properties) : (entry) => test(entry.properties);
}

function collect(table: Table, lookups: Lookups, filter: Filter, max: number, budget: number) {
  const found: StoredEntry[] = [];
  scan(table, lookups, (entry) => --budget < 0 || (filter(entry) && found.push(entry) >= max));
  return budget < 0 ? undefined : found;
}

function scan(table: Table, lookups: Lookups, visit: Visitor): boolean {
  if (!lookups) return table.scanAll(visit);
  if (lookups.length === 1) return lookups[0]!.index.scan(lookups[0]!.range, visit);
  // Most often one lookup has all the entries, so the set that finds repeats waits until a second one has any.
  const visited: StoredEntry[] = [];
  let seen: Set<StoredEntry> | undefined;
  return lookups.some(({ index, range }) => {
    if (visited.length === 0) return index.scan(range, (entry) => visited.push(entry) > 0 && visit(entry));
    return index.scan(range, (entry) => (seen ??= new Set(visited)).size < seen.add(entry).size && visit(entry));
  });
}
