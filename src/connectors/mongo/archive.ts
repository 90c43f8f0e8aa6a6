import type { Db } from 'mongodb';
import type { Logger } from '../../common/logger.js';
import { idPropertyIn } from '../../query/ids.js';
import { checkFormat, digest, FORMAT, OWN_TABLE, SAMPLE_ROWS, STAMP } from '../shared/archive-layout.js';
import { StampGrants } from '../shared/stamp-grants.js';
import type { ArchiveStore, Batch, Row } from '../archive.js';
import { KeyedCollections } from './collection.js';
import { type Deadline, MongoConnection, perCommand } from './connection.js';
import { DocumentEncoder, type Encoded } from './document.js';
import { isUnauthorized } from './faults.js';
import type { MongoSettings } from './options.js';
import { ensureExpiry } from './retention.js';
import { typedIdOf } from './values.js';
import { storeSharded, storeUnsharded } from './versions.js';

const factsIn = (db: Db) => db.collection<{ _id: string; version?: unknown; value?: number }>(OWN_TABLE);

export class MongoArchive extends MongoConnection implements ArchiveStore {
  readonly #grants: StampGrants;
  readonly #encoder = new DocumentEncoder();
  readonly #collections = new KeyedCollections(this);
  /** The collections that are known to have the index for `ttl`. */
  readonly #expiring = new Set<string>();
  #isFormatChecked = false;

  constructor(
    settings: MongoSettings,
    logger: Logger,
    private readonly ttl: number | undefined,
  ) {
    super(settings);
    this.#grants = new StampGrants(logger, settings.location, isUnauthorized);
  }

  async write(batch: Batch): Promise<void> {
    await this.#checkFormat();
    const collection = await this.#collections.get(collectionNameOf(batch.typeName));
    if (this.ttl !== undefined && !this.#expiring.has(collection.name)) {
      await ensureExpiry(this, collection.name);
      this.#expiring.add(collection.name);
    }
    const store = collection.mayBeSharded ? storeSharded : storeUnsharded;
    for (const chunk of perCommand(this.#encode(batch), ({ bytes }) => bytes)) {
      batch.signal?.throwIfAborted();
      await store(collection, chunk, batch);
    }
  }

  async highestStamp(): Promise<number> {
    await this.#checkFormat();
    return (await this.#grants.attempt('read', () => this.#readStamp())) ?? 0;
  }

  async recordStamp(stamp: number): Promise<void> {
    await this.#checkFormat();
    const upsert = await this.#upsertOptions();
    await this.#grants.attempt('write', () =>
      this.request((db, options) =>
        factsIn(db).updateOne({ _id: 'stamp' }, { $max: { value: stamp } }, { ...upsert, ...options }),
      ),
    );
  }

  /** A lone server's journal gets a fact before any later write. Elsewhere an election could undo the fact alone. */
  async #upsertOptions() {
    const { topology, writeConcern } = await this.connect();
    return { upsert: true, writeConcern: topology === 'standalone' ? { w: 1 } : writeConcern };
  }

  async #checkFormat(): Promise<void> {
    if (this.#isFormatChecked) return;
    const upsert = await this.#upsertOptions();
    try {
      const found = await this.request((db, options) =>
        factsIn(db).findOneAndUpdate(
          { _id: 'format' },
          { $setOnInsert: { version: FORMAT } },
          { ...upsert, ...options },
        ),
      );
      if (found) checkFormat(found.version, this.settings.location, FORMAT);
    } catch (error) {
      // A login may be confined to the collections that were made for it.
      if (!isUnauthorized(error)) throw error;
    }
    this.#isFormatChecked = true;
  }

  async #readStamp(): Promise<number> {
    const record = await this.request((db, options) => factsIn(db).findOne({ _id: 'stamp' }, options));
    if (record) return Number(record.value);
    const collections = await this.request((db, options) =>
      db.listCollections({ type: 'collection' }, { nameOnly: true, ...options }).toArray(),
    );
    const newest = { sort: { $natural: -1 }, limit: SAMPLE_ROWS, projection: { _id: 0, [STAMP]: 1 } } as const;
    let highest = 0;
    for (const { name } of collections.filter((collection) => !collection.name.startsWith('system.'))) {
      const find = (db: Db, options: Deadline) => db.collection(name).find({}, { ...newest, ...options });
      const sample = await this.request((db, options) => find(db, options).toArray());
      highest = Math.max(highest, ...sample.map((document) => Number(document[STAMP] ?? 0)));
    }
    return highest;
  }

  #encode(batch: Batch): Encoded[] {
    const encoded: Encoded[] = [];
    const expiry = this.ttl === undefined ? undefined : new Date(Date.now() + this.ttl * 1000);
    for (const row of batch.rows) {
      try {
        encoded.push(
          this.#encoder.encode(row, idPropertyIn(row.properties, batch.declaredId), keyOf(row, batch), expiry),
        );
      } catch (error) {
        batch.refuse(row, error);
      }
    }
    return encoded;
  }
}

/** The id in the type that its property has. A compound id is a subdocument, with its fields in their declared order. */
function keyOf({ id, properties }: Row, { declaredId }: Batch): unknown {
  if (typeof id !== 'object') return typedIdOf(id, properties[idPropertyIn(properties, declaredId)]);
  return Object.fromEntries(declaredId!.map((name, place) => [name, typedIdOf(id[place], properties[name])]));
}

function collectionNameOf(typeName: string): string {
  const allowed = !/\$|^\.|^system\./.test(typeName) && Buffer.byteLength(typeName) <= 170;
  if (allowed && typeName !== OWN_TABLE) return typeName;
  return `${typeName.replace(/\W/g, '_').slice(0, 160)}_${digest(typeName)}`;
}
