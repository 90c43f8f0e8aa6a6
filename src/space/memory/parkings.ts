import type { Key } from '../../query/values.js';
import type { Parking } from '../store.js';
import { SetMap } from './set-map.js';

/** The entries that containers have given up on. No query sees them. */
export class Parkings {
  readonly #all = new Set<Parking>();
  readonly #byLot = new SetMap<string, Parking>();
  #byGroup = new SetMap<Key | undefined, Parking>();

  get size(): number {
    return this.#all.size;
  }

  inLot(lot: string): ReadonlySet<Parking> {
    return this.#byLot.get(lot);
  }

  inGroup(group: Key): ReadonlySet<Parking> {
    return this.#byGroup.get(group);
  }

  add(parking: Parking): void {
    this.#all.add(parking);
    this.#byLot.add(parking.lot, parking);
    this.#byGroup.add(groupOf(parking), parking);
  }

  delete(parking: Parking): void {
    this.#all.delete(parking);
    this.#byLot.delete(parking.lot, parking);
    this.#byGroup.delete(groupOf(parking), parking);
  }

  /** Entries come off the disk before their class, which names their grouping property, is known. */
  regroup(): void {
    this.#byGroup = new SetMap();
    for (const parking of this.#all) this.#byGroup.add(groupOf(parking), parking);
  }
}

function groupOf({ entry }: Parking): Key | undefined {
  return entry.type.groupOf(entry.properties);
}
