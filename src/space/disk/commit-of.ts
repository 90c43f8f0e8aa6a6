import type { Step } from '../memory/ledger.js';
import type { StoredEntry } from '../store.js';
import type { SpaceType } from '../types/space-type.js';
import type { TypeRegistry } from '../types/type-registry.js';
import { encodeParking } from './entry-codec.js';
import type { Commit } from './protocol.js';

/** What it takes to read a type's entries back before anybody has declared it. */
type TypeDescription = Pick<SpaceType, 'idProperty' | 'idGeneration' | 'lineage'>;

/** The net effect of some steps on the file. */
export function commitOf(
  steps: readonly Step[],
  bodies: WeakMap<StoredEntry, Uint8Array>,
  storedTypes: ReadonlyMap<string, string>,
): Commit {
  const rows = new Map<number, Uint8Array | null>();
  const parkings = new Map<number, string | null>();
  const written = new Set<SpaceType>();
  let lastStamp = 0;
  for (const { before, after, parked, unparked } of steps) {
    if (parked) parkings.set(parked.entry.sequence, encodeParking(parked));
    else if (before && before.sequence !== after?.sequence) rows.set(before.sequence, null);
    if (unparked) {
      // A parked entry keeps its row, so replaying it writes none.
      parkings.set(unparked.entry.sequence, null);
      if (!after) rows.set(unparked.entry.sequence, null);
    } else if (after) {
      rows.set(after.sequence, bodies.get(after)!);
      bodies.delete(after);
      written.add(after.type);
      lastStamp = Math.max(lastStamp, after.stamp);
    }
  }
  const types = [...written].map((type) => [type.name, describe(type)] as const);
  const newTypes = new Map(types.filter(([name, description]) => storedTypes.get(name) !== description));
  return { ...pack(rows), parkings, types: newTypes, lastStamp };
}

export function restoreType(types: TypeRegistry, typeName: string, json: string): SpaceType {
  const { idProperty, idGeneration, lineage } = JSON.parse(json) as TypeDescription;
  const declared = types.find(typeName)?.idProperty;
  if (declared !== undefined && declared !== idProperty) {
    throw new Error(`its ${typeName} entries have the id property "${idProperty}", but "${declared}" is declared`);
  }
  const type = types.declare({ typeName, idProperty });
  if (idGeneration === 'implied') type.idGeneration ??= idGeneration;
  if (!type.class) type.lineage = lineage;
  return type;
}

function describe({ idProperty, idGeneration, lineage }: SpaceType): string {
  return JSON.stringify({ idProperty, idGeneration, lineage } satisfies TypeDescription);
}

/** One buffer moves to the other thread for free, where many small ones would each be copied. */
function pack(rows: ReadonlyMap<number, Uint8Array | null>): Pick<Commit, 'sequences' | 'ends' | 'bodies' | 'removed'> {
  const [sequences, ends, removed]: [number[], number[], number[]] = [[], [], []];
  let size = 0;
  for (const body of rows.values()) size += body?.length ?? 0;
  const bodies = new Uint8Array(size);
  for (const [sequence, body] of rows) {
    if (body === null) {
      removed.push(sequence);
      continue;
    }
    const start = ends.at(-1) ?? 0;
    bodies.set(body, start);
    sequences.push(sequence);
    ends.push(start + body.length);
  }
  return { sequences, ends, bodies, removed };
}
