import type { StoredEntry } from '../store.js';
import type { Step } from './ledger.js';

/** Keeps committed steps beyond the life of the process. */
export interface Journal {
  /** Hands over what earlier processes left, in write order. `undo` will be given the steps that fail to be stored. */
  open(restore: (step: Step) => void, undo: (steps: readonly Step[], error: Error) => void): Promise<void>;
  /** The bytes for `StoredEntry.encoded`. It runs ahead of the commit, so that a failure refuses one entry alone. */
  encode(entry: StoredEntry): Uint8Array;
  /** Stores steps, all or none, and never ahead of earlier ones. */
  append(steps: readonly Step[]): Promise<void>;
  close(): Promise<void>;
}
