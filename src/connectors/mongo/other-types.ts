import { createRequire } from 'node:module';
import type * as Mongo from 'mongodb';
import { BsonValue } from '../../query/typed-values.js';

/**
 * Has the driver read the Extended JSON of a rare type, in any of its spellings. Undefined if it takes it for none.
 * The driver is loaded by the first such value, as most input has none.
 */
export function bsonValueOf(extendedJson: object): BsonValue | undefined {
  const { BSON } = createRequire(import.meta.url)('mongodb') as typeof Mongo;
  const value: unknown = BSON.EJSON.deserialize(extendedJson, { relaxed: false });
  return value instanceof BSON.BSONValue ? new BsonValue(BSON.EJSON.serialize(value, { relaxed: false })) : undefined;
}
