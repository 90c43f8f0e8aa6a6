import type { EntryId } from '../../../query/ids.js';
import { upgradeFaultOf } from '../../entries/upgrades/upgrade.js';
import { decodeParking } from '../entry-codec.js';
import type { Fate, Parking } from '../store.js';
import { pairsOf, type Partition } from './partition.js';
import { decodeRecord, tailOf } from './record.js';
import type { Schema } from './schema.js';
import { escaped, idKeyOf } from './sort-key.js';
import type { Table } from './table.js';

/** What `parkingsAt` of `2-parkings.lua` gives. */
export type ParkedReply = [parkings: string[], isAll: number];

/** What the index of parkings lists those of a FIFO group under. */
export function startOfGroup({ key }: Table, group: string): string {
  return `g${key}\x03${group}\x03`;
}

export function decodeParked(text: string, schema: Schema): Parking {
  const [containerName, type, details] = text.split('\x03', 3) as [string, string, string];
  const record = text.slice(containerName.length + type.length + details.length + 3);
  return decodeParking(details, decodeRecord(record, schema.tables.get(type)!.type));
}

/** What a container has parked, or only under these ids, oldest first. */
export async function parkedIn(
  partition: Partition,
  schema: Schema,
  containerName: string,
  ids?: readonly EntryId[],
): Promise<Parking[]> {
  const lot = `${escaped(containerName)}\x03`;
  const keys = ids && new Set(ids.map(idKeyOf));
  const starts = keys ? [...keys].map((key) => `i${lot}${key}\x03`) : [`i${lot}`];
  const [texts] = await partition.run<ParkedReply>('parked', { schema: schema.revision, starts });
  const parkings = texts
    .filter((text) => text.startsWith(lot))
    .map((text) => decodeParked(text, schema))
    .filter(({ entry }) => keys?.has(idKeyOf(entry.id)) ?? true);
  return parkings.sort((a, b) => a.parkedAt.getTime() - b.parkedAt.getTime() || a.entry.stamp - b.entry.stamp);
}

export async function unpark(
  partition: Partition,
  schema: Schema,
  containerName: string,
  ids: readonly EntryId[] | undefined,
  fate: Fate,
): Promise<number> {
  return unparkChosen(partition, schema, await parkedIn(partition, schema, containerName, ids), fate);
}

/** An entry that cannot be upgraded is not replayed. */
export async function unparkChosen(
  partition: Partition,
  schema: Schema,
  chosen: readonly Parking[],
  fate: Fate,
): Promise<number> {
  // An id may be parked in several versions, and a step takes each id once.
  const rounds: string[][] = [];
  const met = new Map<string, number>();
  for (const { entry } of chosen) {
    if (fate === 'replay' && upgradeFaultOf(entry.properties)) continue;
    const id = idKeyOf(entry.id);
    const round = met.get(id) ?? 0;
    met.set(id, round + 1);
    (rounds[round] ??= []).push(String(entry.stamp), id, tailOf(entry, schema.of(entry.type)!));
  }
  let total = 0;
  for (const records of rounds) {
    const json = { schema: schema.revision, replay: fate === 'replay' };
    const [count, counts] = await partition.run<[number, string[]]>('unpark', json, { records, durable: true });
    partition.parkedCounts = new Map(pairsOf(counts));
    total += count;
  }
  return total;
}
