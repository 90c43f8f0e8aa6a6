import { keyOfId } from '../../../query/ids.js';
import { indexName } from '../../../query/path.js';
import { orderedPlanOf } from '../../../query/plan-order.js';
import { arrange, inWriteOrder } from '../arrange.js';
import { assertComparable, type QueryPlan, type Selection, type StoredEntry } from '../store.js';
import { isArranged } from '../../api/template.js';
import {
  collect,
  type CollectOptions,
  plannedProbe,
  type Probe,
  probeOf,
  readPage,
  type ReadContext,
  writeOrderProbe,
} from './scan.js';
import type { Table } from './table.js';

type Filter = CollectOptions['filter'];

/** What the reader may have of a selection, arranged as its query says. It changes nothing. */
export async function matches(context: ReadContext, selection: Selection, max: number): Promise<StoredEntry[]> {
  const { offset, limit, groupBy } = selection.query;
  const end = offset + Math.min(max, limit);
  if (end === offset) return [];
  const tables = context.schema.familyOf(selection.type);
  const found = await Promise.all(
    tables.map((table) => matchesIn(context, table, selection, groupBy.length > 0 ? Infinity : end)),
  );
  return arrange(found.flat(), selection, end);
}

export async function count(context: ReadContext, selection: Selection): Promise<number> {
  if (isArranged(selection.query)) return (await matches(context, selection, Infinity)).length;
  const filter = filterOf(selection);
  const counts = context.schema.familyOf(selection.type).map(async (table) => {
    const probe = plannedProbe(table, selection);
    const { exact } = probe;
    const read = async (one: ReadContext, ranges: Probe['ranges']): Promise<StoredEntry[]> => {
      const found = (await collect(one, { ...probe, ranges }, { filter, max: Infinity }))!;
      assertComparable(selection, found);
      return found;
    };
    if (!exact) return (await read(context, probe.ranges)).length;
    // The page has the held entries of all ranges.
    const [page, others] = await Promise.all([
      readPage(context, { ...probe, ranges: [exact.range] }),
      read({ ...context, freeOnly: true }, exact.others),
    ]);
    const held = page.held.filter(filter);
    assertComparable(selection, held);
    return page.count + others.length + new Set(held.map(({ stamp }) => stamp)).size;
  });
  return (await Promise.all(counts)).reduce((sum, one) => sum + one, 0);
}

export async function explain(context: ReadContext, table: Table, selection: Selection): Promise<QueryPlan> {
  const probe = plannedProbe(table, selection);
  const examined = (await collect(context, probe, { filter: () => true, max: Infinity }))!;
  const indexes = [...new Set(probe.lookups?.map(({ index }) => indexName(index.paths)))];
  const matched = examined.filter(filterOf(selection)).length;
  return { typeName: table.type.name, indexes, examined: examined.length, matched };
}

export type ExactProbe = NonNullable<Probe['exact']> & { readonly table: Table };

/** The range from which the server can claim by itself, if there is one. */
export function exactProbe({ schema }: ReadContext, selection: Selection): ExactProbe | undefined {
  const [table, ...others] = schema.familyOf(selection.type);
  if (!table || others.length > 0 || selection.grouped || selection.skip || isArranged(selection.query))
    return undefined;
  const probe = selection.fifo ? writeOrderProbe(table, selection, []) : plannedProbe(table, selection);
  return probe.exact && { table, ...probe.exact };
}

/**
 * The first `max` entries of a probe in write order. As in memory, that is quick when matches are many, and sorting
 * them all when they are few, so both get a doubling budget until one is through.
 */
export async function firstInOrder(
  context: ReadContext,
  inOrder: Probe,
  selection: Selection,
  options: CollectOptions,
) {
  const planned = plannedProbe(inOrder.table, selection);
  const { filter, max } = options;
  if (inOrder.exact || !planned.lookups) return (await collect(context, inOrder, options))!;
  for (let budget = 2 * max + 16; ; budget *= 2) {
    const walked = max < Infinity ? await collect(context, inOrder, { ...options, budget }) : undefined;
    if (walked) return walked;
    const all = await collect(context, planned, { filter, max: Infinity, budget });
    if (all) return all.sort(inWriteOrder).slice(0, max);
  }
}

async function matchesIn(
  context: ReadContext,
  table: Table,
  selection: Selection,
  max: number,
): Promise<StoredEntry[]> {
  const { orderBy } = selection.query;
  const filter = filterOf(selection);
  if (selection.fifo && orderBy.length === 0) {
    return firstInOrder(context, writeOrderProbe(table, selection, []), selection, { filter, max });
  }
  const probe = plannedProbe(table, selection);
  const ordered = max < Infinity ? orderedPlanOf(probe.lookups, orderBy) : undefined;
  if (!ordered) return (await collect(context, probe, { filter, max: orderBy.length > 0 ? Infinity : max }))!;
  const first = (await collect(context, probeOf(table, selection, ordered.first), { filter, max }))!;
  const rivals = await collect(context, probeOf(table, selection, ordered.mayPrecede(first)), {
    filter,
    max: Infinity,
  });
  return [...new Map([...first, ...rivals!].map((entry) => [keyOfId(entry.id), entry])).values()];
}

function filterOf({ test, skip }: Selection): Filter {
  return skip ? (entry) => !skip(entry) && test(entry.properties) : (entry) => test(entry.properties);
}
