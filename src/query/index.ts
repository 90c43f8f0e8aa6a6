export { Decimal } from './decimal.js';
export type { TypeName } from './path-types.js';
export { QueryError } from './query-error.js';
export { SQLQuery } from './sql-query.js';
export { Binary, BsonValue, ObjectId, Uuid } from './typed-values.js';
