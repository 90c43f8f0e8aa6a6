import type { EntryId } from '../../query/ids.js';
import { upgradeParkingName } from '../entries/upgrades/upgrade.js';
import { copyOfParked, listParked } from './parked-list.js';
import type { ParkedEntry } from './space-consumer.js';
import type { Space } from './space.js';

/**
 * The stored entries that the upgrade hook of their class has failed on. Each start tries them again. An embedded space
 * answers for its own partition, and a proxy for all.
 */
export class Upgrades {
  /** @internal */
  constructor(private readonly space: Space) {}

  /** @internal What they are parked under. */
  get name(): string {
    return upgradeParkingName(this.space.name);
  }

  /** Each `entry` is a document, since it does not fit its class. */
  async parked(): Promise<ParkedEntry[]> {
    return (await this.listParked()).map(copyOfParked);
  }

  /** @internal The same, but an `entry` is copied only when it is read. */
  listParked(): Promise<ParkedEntry[]> {
    return listParked(this.space.storeFor(false), this.name, 'document');
  }

  /** Puts back those that can be upgraded now: all, or those with these ids. Resolves to how many. */
  replay(ids?: readonly EntryId[]): Promise<number> {
    return this.space.storeFor(false).unpark(this.name, ids, 'replay');
  }

  /** Deletes them for good: all, or those with these ids. Resolves to how many. */
  discard(ids?: readonly EntryId[]): Promise<number> {
    return this.space.storeFor(false).unpark(this.name, ids, 'discard');
  }
}
