import { MongoServerError, type Document } from 'mongodb';
import type { Logger } from '../../common/logger.js';
import { idPropertyIn } from '../../query/ids.js';
import { Connection } from '../shared/connection.js';
import { digest, OWN_TABLE, STAMP } from '../shared/archive-layout.js';
import { StampGrants } from '../shared/stamp-grants.js';
import type { ArchiveStore, Batch, Row } from '../archive.js';
import { ValueError } from '../shared/values.js';
import { DocumentEncoder, type Encoded } from './document.js';
import { DUPLICATE_KEY, explainMongoError, isEntryFault, isUnauthorized, type WriteError } from './faults.js';
import type { MongoSettings } from './options.js';
import { MongoSession } from './session.js';

// Well inside the 16 MiB and 100,000 documents that one command may have.
const COMMAND_BYTES = 8 * 1024 * 1024;
const COMMAND_DOCUMENTS = 10_000;

export class MongoArchive implements ArchiveStore {
  readonly #settings: MongoSettings;
  readonly #connection: Connection<MongoSession>;
  readonly #grants: StampGrants;
  readonly #encoder = new DocumentEncoder();

  constructor(settings: MongoSettings, logger: Logger) {
    this.#grants = new StampGrants(logger, settings.location, isUnauthorized);
    this.#settings = settings;
    this.#connection = new Connection(() => new MongoSession(settings));
  }

  /** An insert is several times faster than an upsert, so it goes first unless the ids are likely to be there. */
  async write(batch: Batch): Promise<void> {
    const session = await this.#connection.session();
    const collection = collectionNameOf(batch.typeName);
    const send = (command: Document): Promise<WriteError[]> => {
      batch.signal?.throwIfAborted();
      return session.write(command);
    };
    for (const chunk of this.#chunksOf(batch)) {
      let existing = chunk;
      if (!batch.redelivery) {
        existing = [];
        for (const error of await send({ insert: collection, documents: chunk.map(({ document }) => document) })) {
          if (error.code === DUPLICATE_KEY) existing.push(chunk[error.index]!);
          else refuse(batch, chunk, error);
        }
      }
      if (existing.length === 0) continue;
      for (const error of await send({ update: collection, updates: existing.map(replaceIfNewer) })) {
        refuse(batch, existing, error);
      }
    }
  }

  async highestStamp(): Promise<number> {
    const session = await this.#connection.session();
    return (await this.#grants.attempt('read', () => session.highestStamp())) ?? 0;
  }

  async recordStamp(stamp: number): Promise<void> {
    const session = await this.#connection.session();
    await this.#grants.attempt('write', () => session.recordStamp(stamp));
  }

  explain(error: unknown): Error {
    return explainMongoError(error, this.#settings);
  }

  close(): Promise<void> {
    return this.#connection.close();
  }

  #chunksOf(batch: Batch): Encoded[][] {
    const chunks: Encoded[][] = [];
    let chunk: Encoded[] = [];
    let bytes = Infinity;
    for (const row of batch.rows) {
      try {
        const encoded = this.#encoder.encode(row, idPropertyIn(row.properties, batch.declaredId), keyOf(row, batch));
        if (bytes + encoded.bytes > COMMAND_BYTES || chunk.length === COMMAND_DOCUMENTS) {
          chunks.push((chunk = []));
          bytes = 0;
        }
        chunk.push(encoded);
        bytes += encoded.bytes;
      } catch (error) {
        batch.refuse(row, error);
      }
    }
    return chunks;
  }
}

/** A compound id is a subdocument, with its fields in their declared order. */
function keyOf({ id }: Row, { declaredId }: Batch): unknown {
  return typeof id === 'object' ? Object.fromEntries(declaredId!.map((name, place) => [name, id[place]])) : id;
}

/** The filter is the id alone, which makes the server settle a race between two upserts by itself. */
function replaceIfNewer({ row, document }: Encoded): Document {
  const newer = { $cond: [{ $gte: [`$${STAMP}`, row.stamp] }, '$$ROOT', { $literal: document }] };
  return { q: { _id: { $eq: document._id } }, u: [{ $replaceWith: newer }], upsert: true };
}

function refuse(batch: Batch, sent: readonly Encoded[], error: WriteError): void {
  if (!isEntryFault(error)) throw new MongoServerError({ ...error });
  const details = error.errInfo?.details ? ` ${JSON.stringify(error.errInfo.details).slice(0, 500)}` : '';
  const reason = error.errmsg.slice(0, 500) || `error ${error.code}`;
  batch.refuse(sent[error.index]!.row, new ValueError(`MongoDB says: ${reason}${details}`));
}

function collectionNameOf(typeName: string): string {
  const allowed = !/\$|^\.|^system\./.test(typeName) && Buffer.byteLength(typeName) <= 170;
  if (allowed && typeName !== OWN_TABLE) return typeName;
  return `${typeName.replace(/\W/g, '_').slice(0, 160)}_${digest(typeName)}`;
}
