import { noCounts } from '../ledger.js';
import { countStep, type Step, typeOfStep } from '../memory/state.js';
import type { StoredEntry } from '../store.js';
import { encodeEntry, encodeParking } from '../entry-codec.js';
import type { Body, Commit, TypeRecord } from './protocol.js';

/** The net effect of some steps on the file. */
export function commitOf(
  steps: readonly Step[],
  bodies: WeakMap<StoredEntry, Body>,
  storedTypes: ReadonlyMap<string, TypeRecord>,
): Commit {
  const rows = new Map<number, Body | null>();
  const parkings = new Map<number, string | null>();
  const types = new Map<string, TypeRecord & { lastStamp: number }>();
  for (const step of steps) {
    const { before, after, parked, unparked, marked } = step;
    const { name, declaredId, lineage, shapesOnDisk: shapes } = typeOfStep(step);
    let record = types.get(name);
    if (!record) {
      const { counts = noCounts(), lastStamp = 0 } = storedTypes.get(name) ?? {};
      types.set(
        name,
        (record = { idProperty: declaredId?.join(', '), lineage, shapes, counts: { ...counts }, lastStamp }),
      );
    }
    countStep(record.counts, step);
    if (marked) rows.set(marked.sequence, encodeEntry(marked));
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
      record.lastStamp = Math.max(record.lastStamp, after.stamp);
    }
  }
  const [stored, removed]: [Commit['stored'], number[]] = [[], []];
  for (const [sequence, body] of rows) {
    if (body === null) removed.push(sequence);
    else stored.push(sequence, body);
  }
  return { stored, removed, parkings, types };
}
