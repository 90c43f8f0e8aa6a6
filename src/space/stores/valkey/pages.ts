import type { Selection, StoredEntry } from '../store.js';
import {
  type CollectOptions,
  decodePage,
  LARGEST_PAGE,
  type Probe,
  type ReadContext,
  runRead,
  writeOrderProbe,
} from './scan.js';
import type { LexRange } from './sort-key.js';
import type { Table } from './table.js';

// An update can move an entry within an index, so pages cannot follow one. The candidates' ids are listed at one
// moment instead. Where those are too many, pages follow the order in which entries came to be.
// Only the first step names the schema: no index ever goes, and a refusal would repeat what has been passed on.

/** Bounds the memory of a list of ids, and the time for which it holds the server up. */
export const MOST_IDS = 50_000;

/** Has exactly once each entry that is there, and passes, from the first page to the last. */
export type Pages = AsyncIterable<StoredEntry[]>;

type Filter = CollectOptions['filter'];
type Gathered = [records: string[], rest: string[], count: number, foreign: string[], overflowAt: string];

/** The entries of a probe that pass, and the number of further matches in the `counted` ranges. */
export async function openPages(
  context: ReadContext,
  probe: Probe,
  selection: Selection,
  filter: Filter,
  counted: readonly LexRange[] = [],
): Promise<{ count: number; pages: Pages }> {
  const gathered = await gather(context, probe, MOST_IDS, counted);
  const [, , count, , overflowAt] = gathered;
  if (!overflowAt) return { count, pages: readListed(context, probe.table, filter, gathered) };
  return { count, pages: traverse(context, writeOrderProbe(probe.table, selection, []), filter, overflowAt) };
}

/** Undefined if the probe has more than `most` candidates. */
export async function listedPages(context: ReadContext, probe: Probe, filter: Filter, most: number) {
  const gathered = await gather(context, probe, most, []);
  return gathered[4] ? undefined : readListed(context, probe.table, filter, gathered);
}

function gather(context: ReadContext, { table, ranges, ids }: Probe, most: number, counted: readonly LexRange[]) {
  return runRead<Gathered>(context, 'gather', table, { schema: context.schema.revision, ranges, ids, most, counted });
}

async function* readListed(context: ReadContext, table: Table, filter: Filter, first: Gathered): Pages {
  const [records, ids, , foreign] = first;
  yield (await decodePage(context, table, records.splice(0), foreign)).filter(filter);
  for (let done = 0; done < ids.length;) {
    const asked = ids.slice(done, done + LARGEST_PAGE);
    const [records, rest, , foreign] = await runRead<Gathered>(context, 'gather', table, { ids: asked });
    done += asked.length - rest.length;
    yield (await decodePage(context, table, records, foreign)).filter(filter);
  }
}

async function* traverse(context: ReadContext, { table, ranges }: Probe, filter: Filter, upTo: string): Pages {
  const start = ranges[0]![0].slice(1);
  for (let after = '0'; after !== upTo;) {
    type Page = [records: string[], reached: string, foreign: string[]];
    const [records, reached, foreign]: Page = await runRead<Page>(context, 'traverse', table, { start, after, upTo });
    after = reached;
    yield (await decodePage(context, table, records, foreign)).filter(filter);
  }
}
