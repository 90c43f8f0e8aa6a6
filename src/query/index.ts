export { QueryError } from './query-error.js';
export { SQLQuery } from './sql-query.js';
