import { crc32 } from 'node:zlib';

/** The file does not hold what was written to it. */
export class DamageError extends Error {
  override readonly name = 'DamageError';
}

/** Covers the row's key too, so that a value cannot turn up under another. */
export function checksumOf(key: number | string, value: string | Uint8Array): number {
  return crc32(value, typeof key === 'number' ? key >>> 0 : crc32(key));
}
