import type { StoredEntry } from '../store.js';
import type { Step } from './state.js';

/** Keeps committed steps beyond the life of the process. */
export interface Journal {
  /** Hands over what earlier processes left, in write order. `undo` will be given the steps that fail to be stored. */
  open(restore: (step: Step) => void, undo: (steps: readonly Step[], error: Error) => void): Promise<void>;
  /** Comes ahead of an entry's commit, so that one that cannot be stored is refused alone. */
  prepare(entry: StoredEntry): void;
  /** Stores steps, all or none, and never ahead of earlier ones. */
  append(steps: readonly Step[]): Promise<void>;
  close(): Promise<void>;
}
