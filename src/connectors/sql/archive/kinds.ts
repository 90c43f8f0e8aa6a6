// What a column of the handler holds. The kind of a column is the narrowest that has all its values, in any order.
import { TypedValue } from '../../../query/typed-values.js';
import { isInt64, ValueError } from '../../shared/values.js';

/** `long` has 64 bits, `double` is any number, and `decimal` is any number, bigint or Decimal. */
const KINDS = ['boolean', 'integer', 'long', 'double', 'decimal', 'text', 'date', 'bytes', 'json'] as const;

export type Kind = (typeof KINDS)[number];

const NUMBERS: readonly Kind[] = ['integer', 'long', 'double', 'decimal'];

export const isNumber = (kind: Kind): boolean => NUMBERS.includes(kind);

/** The kind that a column needs to take this value too. */
export function widen(kind: Kind | undefined, value: unknown): Kind {
  const other = kindFor(value);
  if (kind === other || kind === undefined) return other;
  if (isNumber(kind) && isNumber(other)) return kind === 'integer' ? other : other === 'integer' ? kind : 'decimal';
  if (kind !== 'bytes' && other !== 'bytes') return 'json';
  throw new ValueError('would mix binary data with other values, which no column can hold');
}

function kindFor(value: unknown): Kind {
  switch (typeof value) {
    case 'string':
      return 'text';
    case 'number':
      return Number.isSafeInteger(value) ? 'integer' : 'double';
    case 'boolean':
      return 'boolean';
    case 'bigint':
      if (Number.isSafeInteger(Number(value))) return 'integer';
      return isInt64(value) ? 'long' : 'decimal';
    default:
      if (value instanceof TypedValue) return value.plain === value ? 'decimal' : kindFor(value.plain);
      return value instanceof Date ? 'date' : value instanceof Uint8Array ? 'bytes' : 'json';
  }
}

/** The comment of a column records its kind. A column without such a comment is the user's, and is never altered. */
export const commentFor = (kind: Kind): string => `spaceunit ${kind}`;

export const kindIn = (comment: string): Kind | undefined => KINDS.find((kind) => comment === commentFor(kind));

/** MySQL has no JSON in a key, and in some versions none that is exact. */
export function holdsJsonText(type: string, kind: Kind | undefined): boolean {
  return kind !== undefined && kind !== 'text' && /^(mediumtext|varchar)/.test(type);
}
