import { crc32 } from 'node:zlib';
import { toBuffer } from '../../../connectors/shared/values.js';

/** The file does not hold what was written to it. */
export class DamageError extends Error {
  override readonly name = 'DamageError';
}

/** Covers the row's key too, so that a value cannot turn up under another. */
export function checksumOf(key: number | string, value: string | Uint8Array): number {
  return crc32(value, typeof key === 'number' ? key >>> 0 : crc32(key));
}

/** Turns rows of a key, a value and their checksum into pairs. Text is selected as bytes, since damage need not be UTF-8. */
export function checked<Key extends number | string>(what: string, rows: unknown[][]): [Key, Buffer][] {
  return (rows as [number | Uint8Array | null, Uint8Array | null, number][]).map(([stored, value, checksum]) => {
    const key = (stored instanceof Uint8Array ? toBuffer(stored).toString() : (stored ?? '')) as Key;
    if (value && checksumOf(key, value) === checksum) return [key, toBuffer(value)];
    throw new DamageError(`${what} ${key} does not match its checksum`);
  });
}
