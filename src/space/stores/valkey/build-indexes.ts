import { parsePath } from '../../../query/path.js';
import type { StoredEntry } from '../store.js';
import { uniqueViolation } from '../refusals.js';
import { pairsOf, type Partition } from './partition.js';
import { decodeAsStored, decodeRecord, tailOf } from './record.js';
import type { Table } from './table.js';

interface Breach {
  /** The number of the unique index. */
  readonly index: number;
  readonly error: Error;
}

/** Gives every record of a table its keys, while other processes go on writing. */
export async function buildIndexes(partition: Partition, schema: string, table: Table): Promise<Breach | undefined> {
  // A commit moves a record from the first of these to the second, and nothing moves one back.
  for (const part of ['pending', 'entries']) {
    let cursor = '0';
    do {
      const [next, page] = await partition.run<[string, string[]]>('walk', { schema, type: table.key, part, cursor });
      const records = [...new Map(pairsOf(page))].flatMap(([id, record]) => [
        id,
        record.slice(0, 16),
        tailOf(decodeAsStored(record, table.type), table),
      ]);
      if (records.length > 0) {
        const json = { schema, type: table.key };
        const [record, rival] = await partition.run<string[]>('reindex', json, { records, durable: true });
        if (record) return breachOf(decodeRecord(record, table.type), rival!, table);
      }
      cursor = next;
    } while (cursor !== '0');
  }
  return undefined;
}

/** `rival` is a unique key and the record that has it. */
export function breachOf(entry: Pick<StoredEntry, 'type' | 'id' | 'properties'>, rival: string, table: Table): Breach {
  const index = parseInt(rival);
  const other = decodeRecord(rival.slice(rival.indexOf('\x02') + 1), table.type);
  return { index, error: uniqueViolation(entry, other, table.indexes[index]!.paths.map(parsePath)) };
}
