import { type Counts, type LedgerLine, noCounts } from '../ledger.js';
import { pairsOf, type Partition } from './partition.js';
import type { Schema } from './schema.js';
import { unescaped } from './sort-key.js';

type Answer = [figures: string[], present: [type: string, entries: number, taken: number][], parked: string[]];

/** Also brings the partition's parked counts up to date. */
export async function readLedger(partition: Partition, schema: Schema): Promise<LedgerLine[]> {
  const [fields, present, parked] = await partition.run<Answer>('ledger', { declarations: schema.declarations });
  partition.parkedCounts = new Map(pairsOf(parked));
  const figures = new Map(pairsOf(fields));
  return present.map(([key, entries, inFlight]) => {
    const counts = { ...noCounts(), parked: 0 };
    for (const name of Object.keys(counts) as (keyof Counts)[]) {
      counts[name] = Number(figures.get(`${key}\x02${name}`) ?? 0);
    }
    return { typeName: unescaped(key), ...counts, waiting: entries - inFlight, inFlight };
  });
}
