import type { Counts } from '../ledger.js';
import type { StoredEntry } from '../store.js';
import type { SpaceType } from '../../entries/types/space-type.js';
import type { Step } from './state.js';

/** Receives what earlier processes left. */
export interface Restorer {
  step(step: Step): void;
  counts(type: SpaceType, counts: Counts): void;
}

/** Keeps committed steps beyond the life of the process. Only the memory store calls it. */
export interface Journal {
  /**
   * Called once, first. Hands over what earlier processes left, in write order. A StorageError means that it is in use,
   * damaged or of an unknown format. `undo` will be given the steps that fail to be stored.
   */
  open(restorer: Restorer, undo: (steps: readonly Step[], error: Error) => void): Promise<void>;
  /** Called as an entry is written, ahead of its commit. If it throws, that entry alone is refused. */
  prepare(entry: StoredEntry): void;
  /** Called for each commit. Stores steps in order, all or none. After a StorageError they have been undone. */
  append(steps: readonly Step[]): Promise<void>;
  /** Called last. Waits for the steps that are on their way. */
  close(): Promise<void>;
}
