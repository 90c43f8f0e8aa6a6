// The two ways to leave one document for each id in an archive, with the newest version in it.
import { type Document, MongoServerError } from 'mongodb';
import { UnavailableError } from '../../common/faults.js';
import { type EntryId, keyOfId } from '../../query/ids.js';
import type { Batch } from '../archive.js';
import { STAMP } from '../shared/archive-layout.js';
import { ValueError } from '../shared/values.js';
import type { KeyedCollection } from './collection.js';
import type { Encoded } from './document.js';
import { DUPLICATE_KEY, IMMUTABLE_FIELD, isUnauthorized, reasonOf, type WriteError } from './faults.js';
import { idValueIn, isFields, plain } from './values.js';

const MOST_SENDS = 4;
/** The server's work for each document grows with the number of ids in its statement. */
const IDS_IN_A_STATEMENT = 200;

/** An insert that meets its id costs the server more than an update, so past this share of them a read goes first. */
const MANY_PRESENT = 1 / 20;

/** The collections whose last write found many of its ids there already. */
const revisited = new WeakSet<KeyedCollection>();
const unreadable = new WeakSet<KeyedCollection>();

/** Inserts what is new, which is many times faster than an upsert, and replaces the rest. */
export async function storeUnsharded(collection: KeyedCollection, chunk: Encoded[], batch: Batch): Promise<void> {
  const found = batch.redelivery || revisited.has(collection) ? await keysAmong(collection, chunk) : undefined;
  const [present, absent]: [Encoded[], Encoded[]] = [[], []];
  for (const version of chunk) (found?.has(keyOf(version)) ? present : absent).push(version);
  batch.signal?.throwIfAborted();
  for (const error of await collection.insert(absent.map(({ document }) => document))) {
    if (error.code === DUPLICATE_KEY) present.push(absent[error.index]!);
    else refuse(batch, absent[error.index]!, error);
  }
  if (present.length > chunk.length * MANY_PRESENT) revisited.add(collection);
  else revisited.delete(collection);

  batch.signal?.throwIfAborted();
  if (present.length > 1 && (await replaceAll(collection, present))) return;
  // One statement for each says which the server refuses, and brings back a document that was deleted meanwhile.
  batch.signal?.throwIfAborted();
  const upserts = present.map((version) => ({ ...replaceIfNewer(version), upsert: true }));
  for (const error of await collection.update(upserts, batch.signal)) refuse(batch, present[error.index]!, error);
}

/** Whether each of them had a document, which is now that version or a newer one. */
async function replaceAll(collection: KeyedCollection, versions: Encoded[]): Promise<boolean> {
  const statements: Document[] = [];
  for (let at = 0; at < versions.length; at += IDS_IN_A_STATEMENT) {
    statements.push(replaceEachIfNewer(versions.slice(at, at + IDS_IN_A_STATEMENT)));
  }
  return (await collection.updateMany(statements)) === versions.length;
}

/** Which of these ids have a document. It only saves work, so a login that may not read does without. */
async function keysAmong(collection: KeyedCollection, versions: Encoded[]): Promise<Set<unknown> | undefined> {
  if (unreadable.has(collection)) return undefined;
  try {
    const ids = versions.map(({ document }) => document._id);
    return new Set((await collection.find({ _id: { $in: ids } }, { _id: 1 })).map(keyIn));
  } catch (error) {
    if (!isUnauthorized(error)) throw error;
    return void unreadable.add(collection);
  }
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

/** The same for many ids in one statement, which the server plans once. Each document is still replaced atomically. */
function replaceEachIfNewer(versions: Encoded[]): Document {
  const documents = versions.map(({ document }) => document);
  const ids = documents.map(({ _id }) => _id);
  const given = { $arrayElemAt: [{ $literal: documents }, { $indexOfArray: [{ $literal: ids }, '$_id'] }] };
  const kept = { $mergeObjects: ['$$ROOT', { _id: '$$given._id' }] };
  const newer = { $cond: [{ $gte: [`$${STAMP}`, `$$given.${STAMP}`] }, kept, '$$given'] };
  return { q: { _id: { $in: ids } }, u: [{ $replaceWith: { $let: { vars: { given }, in: newer } } }] };
}

function refuse(batch: Batch, { row }: Encoded, error: WriteError): void {
  const isTwin = error.code === IMMUTABLE_FIELD && error.errmsg.includes("'_id'");
  const reason = isTwin
    ? "the collection's collation takes its id for another that is there"
    : `MongoDB says: ${reasonOf(error)}`;
  batch.refuse(row, new ValueError(reason));
}
