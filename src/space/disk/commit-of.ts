import type { Step } from '../memory/state.js';
import type { StoredEntry } from '../store.js';
import type { SpaceType } from '../types/space-type.js';
import type { TypeRegistry } from '../types/type-registry.js';
import { encodeEntry, encodeParking } from './entry-codec.js';
import type { Body, Commit } from './protocol.js';

/** What it takes to read a type's entries back before anybody has declared it. */
interface TypeDescription {
  readonly idProperty: string | undefined;
  readonly idGeneration?: string;
  readonly lineage: readonly string[];
}

/** The net effect of some steps on the file. */
export function commitOf(
  steps: readonly Step[],
  bodies: WeakMap<StoredEntry, Body>,
  storedTypes: ReadonlyMap<string, string>,
): Commit {
  const rows = new Map<number, Body | null>();
  const parkings = new Map<number, string | null>();
  const written = new Set<SpaceType>();
  let lastStamp = 0;
  for (const { before, after, parked, unparked } of steps) {
    if (parked) parkings.set(parked.entry.sequence, encodeParking(parked));
    else if (before && before.sequence !== after?.sequence) rows.set(before.sequence, null);
    if (unparked) {
      parkings.set(unparked.entry.sequence, null);
      rows.set(unparked.entry.sequence, null);
    }
    if (after) {
      // The record of a change and a replayed entry come unprepared.
      rows.set(after.sequence, bodies.get(after) ?? encodeEntry(after));
      bodies.delete(after);
      written.add(after.type);
      lastStamp = Math.max(lastStamp, after.stamp);
    }
  }
  const types = [...written].map((type) => [type.name, describe(type)] as const);
  const newTypes = new Map(types.filter(([name, description]) => storedTypes.get(name) !== description));
  const [stored, removed]: [Commit['stored'], number[]] = [[], []];
  for (const [sequence, body] of rows) {
    if (body === null) removed.push(sequence);
    else stored.push(sequence, body);
  }
  return { stored, removed, parkings, types: newTypes, lastStamp };
}

export function restoreType(types: TypeRegistry, typeName: string, json: string): SpaceType {
  const { idProperty, idGeneration, lineage } = JSON.parse(json) as TypeDescription;
  const declared = types.find(typeName)?.declaredId?.join(', ');
  if (declared !== undefined && idProperty !== undefined && declared !== idProperty) {
    throw new Error(`its ${typeName} entries have the id property "${idProperty}", but "${declared}" is declared`);
  }
  const type = types.declare({ typeName, idProperty: idGeneration === 'implied' ? undefined : idProperty });
  if (!type.class) type.lineage = lineage;
  return type;
}

function describe({ declaredId, lineage }: SpaceType): string {
  return JSON.stringify({ idProperty: declaredId?.join(', '), lineage } satisfies TypeDescription);
}
