export {};

declare module './store.js' {
  interface Call {
    /** Whether the timeout also ends a wait for a grid that does not answer. */
    readonly isTimed?: boolean;
  }
  interface FindCall {
    /** For a take outside a transaction: a grid adds each entry before it removes it, so no failure can lose one. */
    readonly taken?: Set<StoredEntry>;
  }
  interface GridStore {
    /** For how many milliseconds a server has been owing a reply, or 0. */
    readonly silence: number;
    /** What a `find` that neither locks nor waits would give. Each entry that matches throughout is in one page. */
    pages(selection: Selection, call: FindCall): AsyncGenerator<readonly StoredEntry[], void>;
  }
}
