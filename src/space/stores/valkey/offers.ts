import type { Transaction } from '../../transactions/transaction.js';
import type { Catalog } from './catalog.js';
import type { Grid } from './grid.js';
import { pairsOf, type Partition } from './partition.js';
import { decodeRecord } from './record.js';
import { unescaped } from './sort-key.js';
import type { News } from './subscription.js';
import type { Offer } from './waiters.js';

const IDS_PER_STEP = 500;

/** Passes the news of the partition with this number on to the calls that wait for a match. */
export function wakeWaiters(
  { waiters, types }: Grid,
  number: number,
  partition: Partition,
  catalog: Catalog,
  news?: News,
): void {
  if (!news) return waiters.wakeAll();
  for (const topic of news.topics.filter((one) => one[0] === ':')) {
    const [type, ids] = [types.find(unescaped(topic.slice(1))), news.ids?.[topic]];
    const read = () => readOffers(partition, number, catalog, topic.slice(1), ids!);
    if (type && ids?.length) void waiters.notice(type, ids.length, news.groups ?? [], read);
    else waiters.wakeAll(type);
  }
}

/** The versions that these ids of a type have now. */
async function* readOffers(
  partition: Partition,
  number: number,
  catalog: Catalog,
  type: string,
  ids: readonly string[],
): AsyncGenerator<Offer[]> {
  const table = await catalog.use((schema) => schema.tables.get(type)!);
  const holds = (owners: string) => (transaction: Transaction) => {
    const session = partition.sessions.get(transaction);
    return session !== undefined && owners.includes(session.id);
  };
  for (let from = 0; from < ids.length; from += IDS_PER_STEP) {
    const versions = await partition.run<string[]>('versions', { type, ids: ids.slice(from, from + IDS_PER_STEP) });
    yield pairsOf(versions).map(([record, owners]) => ({
      entry: decodeRecord(record, table.type),
      partition: number,
      isHeldBy: owners ? holds(owners) : undefined,
    }));
  }
}
