import { type IndexDescriptionInfo, MongoServerError } from 'mongodb';
import { SetupError } from '../../common/faults.js';
import type { MongoConnection } from './connection.js';
import { EXPIRY } from '../shared/archive-layout.js';
import { isUnauthorized } from './faults.js';

const NO_COLLECTION = 26;
/** A capped collection, or another index on the field. */
const CANNOT_CREATE = [67, 85, 86];

const TTL_INDEX = { key: { [EXPIRY]: 1 }, name: EXPIRY, expireAfterSeconds: 0, sparse: true };

/** Gives a collection the index by which the server removes each document at its expiry, unless it has that. */
export async function ensureExpiry(connection: MongoConnection, name: string): Promise<void> {
  try {
    if ((await indexesOf(connection, name)).some(isTtlIndex)) return;
    // With maxTimeMS the server would give up the build on a large collection, at every attempt.
    await connection.request((db, { signal }) => db.command({ createIndexes: name, indexes: [TTL_INDEX] }, { signal }));
  } catch (error) {
    if (!(error instanceof MongoServerError) || !(isUnauthorized(error) || CANNOT_CREATE.includes(Number(error.code))))
      throw error;
    throw new SetupError(
      `"${name}" in ${connection.settings.location} cannot be given the index that ttl needs: ${error.message}. ` +
        `Let the login list indexes, and run createIndex({ ${EXPIRY}: 1 }, { expireAfterSeconds: 0 }) on the collection`,
      { cause: error },
    );
  }
}

function indexesOf(connection: MongoConnection, name: string): Promise<IndexDescriptionInfo[]> {
  return connection
    .request((db, options) => db.collection(name).indexes(options))
    .catch((error: unknown) => {
      if (error instanceof MongoServerError && error.code === NO_COLLECTION) return [];
      throw error;
    });
}

function isTtlIndex({ key, expireAfterSeconds, partialFilterExpression }: IndexDescriptionInfo): boolean {
  return EXPIRY in key && Number(expireAfterSeconds) === 0 && !partialFilterExpression;
}
