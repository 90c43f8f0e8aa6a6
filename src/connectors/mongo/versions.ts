// The two ways to leave one document for each id in an archive, with the newest version in it.
import { type Document, MongoServerError } from 'mongodb';
import { UnavailableError } from '../../common/faults.js';
import { type EntryId, keyOfId } from '../../query/ids.js';
import type { Batch } from '../archive.js';
import { STAMP } from '../shared/archive-layout.js';
import { ValueError } from '../shared/values.js';
import type { KeyedCollection } from './collection.js';
import type { Encoded } from './document.js';
import { DUPLICATE_KEY, IMMUTABLE_FIELD, reasonOf, type WriteError } from './faults.js';
import { idValueIn, isFields, plain } from './values.js';

const MOST_SENDS = 4;

/** An insert is several times faster than an upsert, so it goes first unless the ids are likely to be there. */
export async function storeUnsharded(collection: KeyedCollection, chunk: Encoded[], batch: Batch): Promise<void> {
  let existing = chunk;
  if (!batch.redelivery) {
    existing = [];
    for (const error of await collection.insert(chunk.map(({ document }) => document))) {
      if (error.code === DUPLICATE_KEY) existing.push(chunk[error.index]!);
      else refuse(batch, chunk[error.index]!, error);
    }
  }
  batch.signal?.throwIfAborted();
  const upserts = existing.map((version) => ({ ...replaceIfNewer(version), upsert: true }));
  for (const error of await collection.update(upserts, batch.signal)) refuse(batch, existing[error.index]!, error);
}

/**
 * An insert would not meet the id's document on another shard, so a read says which ids are there. The same read
 * follows each write, as another writer may have inserted or moved the document meanwhile.
 */
export async function storeSharded(collection: KeyedCollection, chunk: Encoded[], batch: Batch): Promise<void> {
  const sends = new Map(chunk.map((version) => [version, 0]));
  const settle = (version: Encoded, error: WriteError) => sends.delete(version) && refuse(batch, version, error);
  // Also a version that is there already is sent once, as only a write waits for the replicas.
  let stamps = await keepNewest(collection, chunk);
  while (sends.size > 0) {
    batch.signal?.throwIfAborted();
    const due = newestOf(sends.keys());
    if (due.some((version) => sends.get(version) === MOST_SENDS)) {
      throw new UnavailableError(`Another writer keeps changing the documents of "${collection.name}"`);
    }
    for (const version of due) sends.set(version, sends.get(version)! + 1);

    const absent = due.filter((version) => !stamps.has(keyOf(version)));
    for (const error of await collection.insert(absent.map(({ document }) => document))) {
      const version = absent[error.index]!;
      if (error.code !== DUPLICATE_KEY || sends.get(version)! > 1) settle(version, error);
    }
    const present = due.filter((version) => stamps.has(keyOf(version)));
    for (const error of await collection.update(present.map(replaceIfNewer), batch.signal)) {
      settle(present[error.index]!, error);
    }

    stamps = await keepNewest(collection, due);
    for (const version of sends.keys()) {
      if ((stamps.get(keyOf(version)) ?? -Infinity) >= version.row.stamp) sends.delete(version);
    }
  }
}

/** The highest stamp of each of these ids that has a document. It deletes an older document on another shard. */
async function keepNewest(collection: KeyedCollection, versions: Encoded[]): Promise<Map<unknown, number>> {
  const stamps = new Map<unknown, number>();
  const doubled = new Set<unknown>();
  const ids = versions.map(({ document }) => document._id);
  for (const found of await collection.find({ _id: { $in: ids } }, { [STAMP]: 1 })) {
    const [key, stamp] = [keyIn(found), plain(found[STAMP])];
    if (stamps.has(key)) doubled.add(key);
    stamps.set(key, Math.max(stamps.get(key) ?? -Infinity, typeof stamp === 'number' ? stamp : -Infinity));
  }
  const deletes = versions
    .filter((version) => doubled.has(keyOf(version)) && stamps.get(keyOf(version))! > -Infinity)
    .map((version) => ({
      q: { _id: { $eq: version.document._id }, [STAMP]: { $not: { $gte: stamps.get(keyOf(version)) } } },
      limit: 0,
    }));
  const [error] = await collection.delete(deletes);
  if (error) throw new MongoServerError({ ...error });
  return stamps;
}

const keyIn = ({ _id }: Document): unknown =>
  keyOfId((isFields(_id) ? Object.values(_id).map(idValueIn) : idValueIn(_id)) as EntryId);

const keyOf = ({ document }: Encoded): unknown => keyIn(document);

function newestOf(versions: Iterable<Encoded>): Encoded[] {
  const oldestFirst = [...versions].sort((a, b) => a.row.stamp - b.row.stamp);
  return [...new Map(oldestFirst.map((version) => [keyOf(version), version])).values()];
}

/**
 * The filter is the id alone, which makes the server settle a race between two upserts by itself. Both branches set
 * `_id`, so the server refuses a document that only the collection's collation takes for this id's.
 */
function replaceIfNewer({ row, document }: Encoded): Document {
  const kept = { $mergeObjects: ['$$ROOT', { $literal: { _id: document._id } }] };
  const newer = { $cond: [{ $gte: [`$${STAMP}`, row.stamp] }, kept, { $literal: document }] };
  return { q: { _id: { $eq: document._id } }, u: [{ $replaceWith: newer }] };
}

function refuse(batch: Batch, { row }: Encoded, error: WriteError): void {
  const isTwin = error.code === IMMUTABLE_FIELD && error.errmsg.includes("'_id'");
  const reason = isTwin
    ? "the collection's collation takes its id for another that is there"
    : `MongoDB says: ${reasonOf(error)}`;
  batch.refuse(row, new ValueError(reason));
}
