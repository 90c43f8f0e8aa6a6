import { messageOf } from '../../common/errors.js';
import type { Logger } from '../../common/logger.js';
import type { Change } from '../store.js';
import type { Catalog } from './catalog.js';
import { decodeRecord } from './record.js';
import type { Schema } from './schema.js';

/** Turns a partition's messages into changes for its subscribers, in order. */
export class ChangeFeed {
  readonly listeners = new Set<(change: Change) => void>();
  /** Resolves when every message that has arrived has been passed on. */
  delivered: Promise<void> = Promise.resolve();
  /** How many messages could not be passed on. */
  lapses = 0;

  constructor(
    private readonly catalog: Catalog,
    private readonly logger: Logger,
  ) {}

  /** A new type is announced ahead of its first change, so the catalog is at it by now. */
  hear(fields: readonly string[]): void {
    this.delivered = this.delivered
      .then(() => this.catalog.use((schema) => this.#deliver(fields, schema)))
      .catch((error: unknown) => {
        this.lapses++;
        this.logger.warn({}, `Notifications were lost: ${messageOf(error)}`);
      });
  }

  #deliver(fields: readonly string[], schema: Schema): void {
    for (let at = 0; at < fields.length; at += 4) {
      const { type } = schema.tables.get(fields[at]!)!;
      const [before, after] = fields
        .slice(at + 2, at + 4)
        .map((record) => (record ? decodeRecord(record, type) : undefined));
      for (const listener of this.listeners) listener({ before, after, expired: fields[at + 1] === 'expired' });
    }
  }
}
