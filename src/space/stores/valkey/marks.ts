import { groupBy } from '../../../common/collections.js';
import { type Marks, setMarks } from '../../../query/marks.js';
import type { Transaction } from '../../transactions/transaction.js';
import type { StoredEntry } from '../store.js';
import type { Catalog } from './catalog.js';
import type { Partition } from './partition.js';
import { tailOf } from './record.js';
import { idKeyOf } from './sort-key.js';

/** Comes just before the commit of the transaction that has taken these entries. */
export async function writeMarks(
  partition: Partition,
  catalog: Catalog,
  transaction: Transaction,
  marks: ReadonlyMap<StoredEntry, Marks>,
): Promise<void> {
  for (const [entry, own] of marks) setMarks(entry.properties, own);
  for (const [type, entries] of groupBy(marks.keys(), (entry) => entry.type)) {
    await catalog.use((schema) => {
      const table = schema.of(type)!;
      const records = entries.flatMap((entry) => [idKeyOf(entry.id), tailOf(entry, table)]);
      return partition.run('mark', { schema: schema.revision, type: table.key }, { records, transaction });
    });
  }
}
