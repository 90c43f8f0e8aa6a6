import { type EntryId, keyOfId } from '../../../query/ids.js';
import { decodeParking, encodeParking } from '../entry-codec.js';
import type { Exit } from '../ledger.js';
import type { ClaimOutcomes, Parking } from '../store.js';
import type { SpaceType } from '../../entries/types/space-type.js';
import { pairsOf, type Partition } from './partition.js';
import { decodeRecord, tailOf } from './record.js';
import type { Schema } from './schema.js';
import { escaped, idKeyOf } from './sort-key.js';

/** What `commit.lua` is told. A stamp names a version, as no two of a partition share one. */
export function encodeOutcomes(outcomes: ClaimOutcomes | undefined, onlyTakes: boolean): object {
  const { release = [], park = [], archived = [], letGo = [] } = outcomes ?? {};
  // Then every archived entry is sure to leave, and their number says enough.
  const isPlain = onlyTakes && release.length + park.length + letGo.length === 0;
  const numbers = new Map<SpaceType, number>();
  if (isPlain) for (const { type } of archived) numbers.set(type, (numbers.get(type) ?? 0) + 1);
  const exits: Record<number, Exit> = {};
  for (const { stamp } of letGo) exits[stamp] = 'letGo';
  if (!isPlain) for (const { stamp } of archived) exits[stamp] = 'archived';
  return {
    exits,
    archived: Object.fromEntries([...numbers].map(([{ name }, number]) => [escaped(name), number])),
    release: Object.fromEntries(release.map(({ stamp }) => [stamp, true])),
    park: Object.fromEntries(
      park.map((parking) => [parking.entry.stamp, [escaped(parking.containerName), encodeParking(parking)]]),
    ),
  };
}

export function decodeParked(text: string, schema: Schema): Parking {
  const [containerName, type, details] = text.split('\x03', 3) as [string, string, string];
  const record = text.slice(containerName.length + type.length + details.length + 3);
  return decodeParking(details, decodeRecord(record, schema.tables.get(type)!.type));
}

export async function parkedIn(partition: Partition, schema: Schema, containerName: string): Promise<Parking[]> {
  const texts = await partition.run<string[]>('parked', {
    schema: schema.revision,
    containerName: escaped(containerName),
  });
  const parkings = texts.map((text) => decodeParked(text, schema));
  return parkings.sort((a, b) => a.parkedAt.getTime() - b.parkedAt.getTime() || a.entry.stamp - b.entry.stamp);
}

export async function unpark(
  partition: Partition,
  schema: Schema,
  containerName: string,
  ids: readonly EntryId[] | undefined,
  fate: 'replay' | 'discard',
): Promise<number> {
  const keys = ids && new Set(ids.map(keyOfId));
  const chosen = (await parkedIn(partition, schema, containerName)).filter(
    ({ entry }) => keys?.has(keyOfId(entry.id)) ?? true,
  );
  // An id may be parked in several versions, and a step takes each id once.
  const rounds: string[][] = [];
  const met = new Map<string, number>();
  for (const { entry } of chosen) {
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
