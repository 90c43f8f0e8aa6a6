import type { Counts } from '../ledger.js';

/** An entry as JSON text, or in V8's format if JSON would alter it. */
export type Body = string | Uint8Array;

/** What the file keeps about a type: what it takes to read its entries before anybody has declared it, and its ledger. */
export interface TypeRecord {
  /** Absent unless it is declared. */
  readonly idProperty?: string | undefined;
  readonly lineage: readonly string[];
  /** The shapes that its class has had, the oldest first. Absent until it has had a class. */
  readonly shapes?: readonly string[] | undefined;
  readonly counts: Counts;
  /** The highest stamp that an entry of the type has had. */
  readonly lastStamp: number;
}

/** What one group commit changes. Entries and parkings are both keyed by the entry's sequence number. */
export interface Commit {
  /** Entries to store: a sequence number, its body, the next number, and so on. */
  readonly stored: (number | Body)[];
  readonly removed: number[];
  /** JSON for an entry that is parked, and null for one that no longer is. */
  readonly parkings: Map<number, string | null>;
  readonly types: Map<string, TypeRecord>;
}

export interface Opened {
  readonly types: Map<string, TypeRecord>;
  readonly parkings: Map<number, string>;
}
