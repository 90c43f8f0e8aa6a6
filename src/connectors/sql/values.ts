import { Decimal, simplest } from '../../query/decimal.js';
import { plainOf } from '../../query/typed-values.js';
import { toJson } from '../shared/json.js';
import { toBuffer, validDate, ValueError, wellFormed } from '../shared/values.js';

/** A value that is not null, for a server that parses each parameter by the type of its column. */
export function parameterOf(given: unknown): string | Buffer {
  const value = plainOf(given);
  if (typeof value === 'string') return wellFormed(value);
  if (typeof value === 'boolean') return value ? '1' : '0';
  if (typeof value === 'number' || typeof value === 'bigint') return String(value);
  if (value instanceof Date) return validDate(value).toISOString();
  return value instanceof Uint8Array ? toBuffer(value) : toJson(value);
}

/** MySQL would round a fraction, and would take other text for the number that it starts with. */
export function integerParameterOf(given: unknown): string | Buffer {
  const value = given instanceof Decimal ? simplest(given) : plainOf(given);
  if (value instanceof Decimal || (typeof value === 'number' && !Number.isInteger(value)))
    throw new ValueError('is a fraction, in a column of integers');
  if (typeof value === 'string' && !/^-?\d+$/.test(value)) throw new ValueError('is text, in a column of integers');
  return parameterOf(value);
}
