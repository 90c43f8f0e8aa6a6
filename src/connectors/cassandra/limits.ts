import { checkName, ValueError } from '../shared/values.js';
import { unset } from './values.js';

export const MAX_COLUMNS = 2000;
const MAX_NAME_LENGTH = 1000;
const MAX_KEY_BYTES = 65_535;
const MAX_ROW_BYTES = 15 * 1024 * 1024;

export function checkNewColumn(property: string, columnsInAll: number): void {
  checkName(property);
  if (property === '' || property.length > MAX_NAME_LENGTH) throw new ValueError('has a name that no column can have');
  if (columnsInAll > MAX_COLUMNS) throw new ValueError(`needs a column, and a table is given at most ${MAX_COLUMNS}`);
}

/** A request beyond the server's 16 MiB may get no answer at all, which would pass for an outage. */
export function checkSize(parameters: unknown[]): void {
  if (sizeOf(parameters, false) <= MAX_ROW_BYTES || sizeOf(parameters, true) <= MAX_ROW_BYTES) return;
  throw new ValueError('it takes more than the 15 MiB that fit in a request to Cassandra');
}

/** Unless it is `exact`, text counts as the most that it could take. */
export function sizeOf(value: unknown, exact: boolean): number {
  if (typeof value === 'string') return exact ? Buffer.byteLength(value) : 3 * value.length;
  if (value instanceof Buffer) return value.length;
  if (typeof value !== 'object' || value === null || value === unset) return 8;
  let size = 0;
  for (const item of Array.isArray(value) ? value : Object.entries(value)) size += 4 + sizeOf(item, exact);
  return size;
}

export function checkKey(key: unknown, mayBeEmpty: boolean): void {
  if (key === unset) throw new ValueError("is missing, and is part of the table's primary key");
  if (!mayBeEmpty && sizeOf(key, false) === 0) throw new ValueError('is empty, which a partition key cannot be');
  if (sizeOf(key, false) > MAX_KEY_BYTES && sizeOf(key, true) > MAX_KEY_BYTES) {
    throw new ValueError(`is longer than the ${MAX_KEY_BYTES} bytes that Cassandra allows a key`);
  }
}
