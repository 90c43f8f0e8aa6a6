// The wire forms of numbers. The driver's own encoders truncate or wrap in silence, and are slow for decimals.

const TWO_TO_32 = 2 ** 32;

/** `value` is a safe integer. */
export function longOf(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(8);
  bytes.writeInt32BE(Math.floor(value / TWO_TO_32), 0);
  bytes.writeUInt32BE(value >>> 0, 4);
  return bytes;
}

export function fixedWidthOf(value: bigint, width: number): Buffer {
  const bytes = Buffer.allocUnsafe(8);
  bytes.writeBigInt64BE(value);
  return bytes.subarray(8 - width);
}

/** The shortest two's complement of an integer, after `lead` zero bytes. Keys are compared as bytes. */
export function varintOf(value: number | bigint, lead = 0): Buffer {
  if (typeof value === 'number') {
    for (let width = 1, limit = 128; width <= 6; width++, limit *= 256) {
      if (value >= limit || value < -limit) continue;
      const bytes = Buffer.allocUnsafe(lead + width);
      for (let at = 0; at < lead; at++) bytes[at] = 0;
      bytes.writeIntBE(value, lead, width);
      return bytes;
    }
  }
  const integer = BigInt(value);
  const magnitude = integer < 0n ? ~integer : integer;
  const width = (magnitude.toString(2).length >> 3) + 1;
  const hex = BigInt.asUintN(8 * width, integer).toString(16);
  return Buffer.from(hex.padStart(2 * (lead + width), '0'), 'hex');
}

/** A scale and an unscaled value. A fraction gets the digits that JavaScript prints, which read back as the same number. */
export function decimalOf(value: number | bigint): Buffer {
  if (typeof value === 'bigint' || Number.isInteger(value)) return varintOf(value, 4);
  const [mantissa = '', exponent] = value.toExponential().split('e');
  const [whole, fraction = ''] = mantissa.split('.');
  const bytes = varintOf(BigInt(`${whole}${fraction}`), 4);
  bytes.writeInt32BE(fraction.length - Number(exponent));
  return bytes;
}
