import { randomUUID } from 'node:crypto';
import { inspect } from 'node:util';
import { EntryRejectedError, type Rejection, UnavailableError } from '../common/faults.js';
import type { Batch } from '../events/loop/feed.js';
import type { GigaSpace } from '../space/api/giga-space.js';
import type { ParkedEntry } from '../space/api/space-consumer.js';
import type { SpaceDocument } from '../space/entries/space-document.js';
import { EntryLockedError, SpaceFullError, StorageError } from '../space/errors.js';
import { feed } from './feeder.js';
import type { Source, SourceRecord } from './source.js';
import { type Attempt, documentsOf, writeDocuments } from './write-records.js';

/** A record as its source gave it, with the id that it would have got. */
export interface UnreadRecord extends SourceRecord {
  readonly id: string;
}

/**
 * The records that a source's container could not write. Each becomes an entry of an internal type, which the container
 * then takes as its own work: it tries the record once more, and parks it. So a replay is one more try.
 */
export class UnreadRecords {
  readonly typeName: string;
  /** The ids that may be parked, which saves asking the space for each batch. */
  #parkedIds: Set<unknown> | undefined;

  constructor(
    containerName: string,
    private readonly parked: () => Promise<ParkedEntry[]>,
    private readonly gigaSpace: () => GigaSpace,
    private readonly fedType: string,
  ) {
    this.typeName = `spaceunit:unread:1:${containerName}`;
  }

  /** Resolves when the space has them. One that it cannot hold is kept as the text of its beginning. */
  async keep(records: readonly SourceRecord[], source: Source, signal: AbortSignal): Promise<void> {
    const unread = records.map((record) => ({ ...record, id: source.idOf?.(record) ?? randomUUID() }));
    const refused = await this.#write(unread, signal);
    const shortened = refused.map(({ record }) => {
      const { id, position, data } = record.data as UnreadRecord;
      return { id, position, data: `Not kept whole: ${inspect(data, { maxStringLength: 200 }).slice(0, 200)}` };
    });
    const [failure] = await this.#write(shortened, signal);
    if (failure) throw failure.error!;
  }

  /** The container's work. */
  async tryAgain({ deliveries }: Batch): Promise<void> {
    const gigaSpace = this.gigaSpace();
    const records = deliveries.map(({ entry }) => (entry as SpaceDocument<UnreadRecord>).properties);
    const attempts = await documentsOf(records, gigaSpace, this.fedType, ({ id }) => id);
    await writeDocuments(attempts, gigaSpace);
    const outage = attempts.find(({ error }) => error && isPassing(error))?.error;
    if (outage) throw new UnavailableError(outage.message, { cause: outage });
    // A record that comes again after a crash is parked already.
    if (!this.#parkedIds || records.some(({ id }) => this.#parkedIds!.has(id))) {
      this.#parkedIds = new Set((await this.parked()).map(({ id }) => id));
    }
    const rejections: Rejection[] = [];
    attempts.forEach(({ record, error }, at) => {
      if (error && !this.#parkedIds!.has(record.id)) rejections.push({ entry: deliveries[at]!.entry, error });
      if (error) this.#parkedIds!.add(record.id);
    });
    if (rejections[0]) throw new EntryRejectedError(rejections[0].error.message, { rejections });
  }

  /** Resolves to those that were refused. */
  async #write(unread: readonly UnreadRecord[], signal: AbortSignal): Promise<Attempt<SourceRecord>[]> {
    const refused: Attempt<SourceRecord>[] = [];
    if (unread.length === 0) return refused;
    async function* batches(): AsyncGenerator<SourceRecord[]> {
      yield unread.map((data) => ({ data, position: data.position }));
    }
    const settle = (attempts: readonly Attempt<SourceRecord>[]): void => {
      for (const attempt of attempts) if (attempt.error) refused.push(attempt);
    };
    await feed({ batches }, { gigaSpace: this.gigaSpace(), typeName: this.typeName, settle }, signal);
    return refused;
  }
}

function isPassing(error: Error): boolean {
  return (
    error instanceof StorageError ||
    error instanceof EntryLockedError ||
    (error instanceof SpaceFullError && error.isPassing)
  );
}
