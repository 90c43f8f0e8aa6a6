import type { Transaction } from '../../transactions/transaction.js';
import type { Catalog } from './catalog.js';
import { pairsOf, type Partition } from './partition.js';
import { decodeRecord } from './record.js';
import type { Offer } from './waiters.js';

const IDS_PER_STEP = 500;

/** The versions that these ids of a type have now, in the partition with this number. */
export async function* readOffers(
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
