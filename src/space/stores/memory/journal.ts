import type { Counts } from '../ledger.js';
import type { StoredEntry } from '../store.js';
import type { SpaceType } from '../../entries/types/space-type.js';
import type { Step } from './state.js';

/** Receives what earlier processes left. */
export interface Restorer {
  step(step: Step): void;
  counts(type: SpaceType, counts: Counts): void;
}

/** Keeps committed steps beyond the life of the process. */
export interface Journal {
  /** Hands over what earlier processes left, in write order. `undo` will be given the steps that fail to be stored. */
  open(restorer: Restorer, undo: (steps: readonly Step[], error: Error) => void): Promise<void>;
  /** Comes ahead of an entry's commit, so that one that cannot be stored is refused alone. */
  prepare(entry: StoredEntry): void;
  /** Stores steps, all or none, and never ahead of earlier ones. */
  append(steps: readonly Step[]): Promise<void>;
  close(): Promise<void>;
}
