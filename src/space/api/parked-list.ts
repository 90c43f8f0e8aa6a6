import type { EntryId } from '../../query/ids.js';
import { entryOf, type Form } from '../entries/entry-forms.js';
import type { Parking, SpaceStore } from '../stores/store.js';
import type { ParkedEntry } from './space-consumer.js';

/** Copies its `entry` whenever that is read, and no sooner: the heap may have no room for copies of all that is parked. */
class Listed implements ParkedEntry {
  constructor(
    private readonly parking: Parking,
    private readonly form: Form,
  ) {}

  get entry(): object {
    return entryOf(this.parking.entry, this.form);
  }

  get id(): EntryId {
    return this.parking.entry.id;
  }

  get typeName(): string {
    return this.parking.entry.type.name;
  }

  get error(): Error {
    return this.parking.error;
  }

  get attempts(): number {
    return this.parking.attempts;
  }

  get parkedAt(): Date {
    return this.parking.parkedAt;
  }
}

export async function listParked(store: SpaceStore, containerName: string, form: Form): Promise<ParkedEntry[]> {
  return (await store.parked(containerName)).map((parking) => new Listed(parking, form));
}

/** A caller's own copy of one that is listed. */
export function copyOfParked({ entry, id, typeName, error, attempts, parkedAt, archive }: ParkedEntry): ParkedEntry {
  const copy = { entry, id, typeName, error, attempts, parkedAt: new Date(parkedAt) };
  return archive === undefined ? copy : { ...copy, archive };
}
