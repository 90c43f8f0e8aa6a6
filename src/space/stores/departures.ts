import type { Path } from '../../query/syntax.js';
import type { SpaceType } from '../entries/types/space-type.js';
import type { StoredEntry } from './store.js';

/** The values from `low` up to, but not including, `high`. */
export interface WatchedRange {
  readonly low: number | string;
  readonly high: number | string;
  /** Without it, a removal is recorded only while there is a record that its id was replaced in this range. */
  readonly removals: boolean;
}

/** `removed` is a take, the end of a lease, or parking. `replaced` is an update to a value outside the range. */
export type Way = 'removed' | 'replaced';

/** The version that left. It may have no properties but its id and the watched one. */
export interface Departure extends Pick<StoredEntry, 'type' | 'id' | 'properties' | 'stamp'> {
  /** The store's name for the record, which a later departure of the same id, range and way replaces. */
  readonly key: string;
}

/**
 * Records which entries have left some ranges of a property, in the same atomic step as the change, whoever makes it.
 * An `unrecorded` transaction is passed over. The ranges and the records last as long as the entries do, and take up
 * no capacity. A type stands for its subtypes too.
 */
export interface DepartureLog {
  /** The ranges are in order and do not overlap. They replace the earlier ones, unless those are to be `kept`. */
  watch(type: SpaceType, path: Path, ranges: readonly WatchedRange[], earlier: 'kept' | 'replaced'): Promise<void>;
  /** Each record that is there throughout, at least once. */
  read(type: SpaceType, way: Way): AsyncGenerator<readonly Departure[], void>;
  /** Leaves a record that a later departure has replaced. */
  forget(way: Way, departures: readonly Departure[]): Promise<void>;
}
