/** One record on its way into a space. */
export interface SourceRecord {
  /** The properties of a document, or JSON for them as text or as UTF-8 bytes. */
  readonly data: object | string | Uint8Array;
  /** Where the record is in its source, such as a line or an offset. Messages and parked records show it. */
  readonly position: string | number;
}

/**
 * Where records come from: a file, Kafka, or a bean of your own. A source that goes on after the last record that was
 * acknowledged loses nothing.
 */
export interface Source<Item extends Pick<SourceRecord, 'position'> = SourceRecord> {
  /**
   * Called at each start. The next batch is asked for only when the space has this one, so a full space holds the
   * source back. `signal` aborts at a stop, and the iteration must then end soon, by returning or by throwing.
   * After any other error a container calls it again, and a `--feed` fails.
   */
  batches(signal: AbortSignal): AsyncIterable<readonly Item[]>;
  /**
   * Called, in order, with records that the space has stored or that were set aside as unreadable. While the space is
   * full, a batch is acknowledged in parts. An error counts as one of `batches`.
   */
  acknowledge?(records: readonly Item[]): void | Promise<void>;
  /**
   * Called for a record that has no id, which would otherwise get a random one. With the same answer each time, a
   * record that comes again after a crash replaces itself.
   */
  idOf?(record: Item): string;
  /**
   * Called before a batch is written, and again while it waits for room. False drops what is left of it, which is not
   * acknowledged: for records that have gone to another consumer meanwhile.
   */
  holdsBatch?(): boolean;
  /**
   * How many records have yet to be acknowledged, or undefined if that is not known now. Called for the status, and to
   * tell whether the unit is idle. Without this method a source is idle once its batches have ended.
   */
  lag?(): number | undefined | Promise<number | undefined>;
}
