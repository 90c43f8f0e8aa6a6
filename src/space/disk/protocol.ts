/** An entry as JSON text, or in V8's format if JSON would alter it. */
export type Body = string | Uint8Array;

/** What one group commit changes. Entries and parkings are both keyed by the entry's sequence number. */
export interface Commit {
  /** Entries to store: a sequence number, its body, the next number, and so on. */
  readonly stored: (number | Body)[];
  readonly removed: number[];
  /** JSON for an entry that is parked, and null for one that no longer is. */
  readonly parkings: Map<number, string | null>;
  /** JSON by type name. */
  readonly types: Map<string, string>;
  readonly lastStamp: number;
}

export interface Opened {
  readonly types: Map<string, string>;
  readonly parkings: Map<number, string>;
  readonly lastStamp: number;
}

/** What the journal asks of the thread that owns the file. */
export interface SpaceFileApi {
  open(file: string): Opened;
  /** The next entries after a sequence number, in order. None means that there are no more. */
  page(after: number): [sequence: number, body: Body][];
  commit(commit: Commit): void;
  close(): void;
}

export interface Request {
  readonly method: keyof SpaceFileApi;
  readonly argument: unknown;
}

export type Reply = { readonly result: unknown } | { readonly failure: string };
