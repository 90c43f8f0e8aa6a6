import { type fetchV17, IS_CONTROL, IS_TRANSACTIONAL } from '@platformatic/kafka';

export type Fetched = fetchV17.FetchResponsePartition;

export interface KafkaRecord {
  /** `topic/partition/offset`. No topic has a slash in its name. */
  readonly position: string;
  readonly topic: string;
  readonly partition: number;
  readonly offset: bigint;
  readonly key: Buffer | null;
  readonly data: Buffer;
}

export interface Page {
  readonly records: KafkaRecord[];
  readonly tombstones: number;
  /** The offset after all that was fetched. */
  readonly end: bigint;
}

/** The records from an offset on, without tombstones and without those of aborted transactions. */
export function pageOf(topic: string, fetched: Fetched, from: bigint): Page {
  const partition = fetched.partitionIndex;
  const prefix = `${topic}/${partition}/`;
  const aborted = (fetched.abortedTransactions ?? []).toSorted((a, b) => Number(b.firstOffset - a.firstOffset));
  /** The producers whose open transaction, at the batch in hand, is going to be aborted. */
  const aborting = new Set<bigint>();
  const records: KafkaRecord[] = [];
  let [tombstones, end] = [0, from];
  for (const batch of fetched.records ?? []) {
    const after = batch.firstOffset + BigInt(batch.lastOffsetDelta + 1);
    if (after > end) end = after;
    while (aborted.length > 0 && aborted.at(-1)!.firstOffset < after) aborting.add(aborted.pop()!.producerId);
    if (batch.attributes & IS_CONTROL) aborting.delete(batch.producerId);
    else if (!(batch.attributes & IS_TRANSACTIONAL && aborting.has(batch.producerId))) {
      for (const { offsetDelta, key, value } of batch.records) {
        const offset = batch.firstOffset + BigInt(offsetDelta);
        // A broker sends whole batches.
        if (offset < from) continue;
        if (value === null) tombstones++;
        else records.push({ position: prefix + offset, topic, partition, offset, key, data: value });
      }
    }
  }
  return { records, tombstones, end };
}
