import { SpaceUnitError } from '../common/errors.js';
import { TypedValue } from './typed-values.js';

/** The exponent is limited, as a comparison or a sum writes out every digit that it stands for. */
const NUMERAL = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?0*\d{1,4}))?$/i;
const NOT_FINITE = /^(?:NaN|-?Infinity)$/;

/** `units` times ten to the power of `exponent`. */
type Scaled = readonly [units: bigint, exponent: number];

/** A number with all its decimal digits. Queries compare it exactly, and JavaScript's operators take the nearest double. */
export class Decimal extends TypedValue {
  /** Spelt as a number of JSON, unless it is `NaN` or an infinity. */
  readonly $numberDecimal: string;

  constructor(digits: string) {
    super();
    const [, sign, whole, fraction, exponent] = NUMERAL.exec(digits) ?? [];
    if (whole === undefined && !NOT_FINITE.test(digits)) {
      throw new SpaceUnitError('A Decimal is a number as text, with an exponent of at most four digits');
    }
    this.$numberDecimal =
      whole === undefined
        ? digits
        : (sign === '-' ? sign : '') +
          (whole.replace(/^0+/, '') || '0') +
          (fraction ? `.${fraction}` : '') +
          (exponent ? `e${exponent}` : '');
  }

  static isValid(digits: unknown): digits is string {
    return typeof digits === 'string' && (NUMERAL.test(digits) || NOT_FINITE.test(digits));
  }

  override get plain(): Decimal | number {
    return NOT_FINITE.test(this.$numberDecimal) ? this.valueOf() : this;
  }

  override valueOf(): number {
    return Number(this.$numberDecimal);
  }

  override toString(): string {
    return this.$numberDecimal;
  }
}

/** Whether the nearest double is printed with the digits of this numeral, apart from zeros at either end. */
export function fitsDouble(numeral: string): boolean {
  const number = Number(numeral);
  const printed = String(number);
  return printed === numeral || (Number.isFinite(number) && significantOf(printed) === significantOf(numeral));
}

/** A double where that keeps the digits of a numeral, and a Decimal where it does not. */
export function numberOrDecimal(numeral: string): number | Decimal {
  return fitsDouble(numeral) ? Number(numeral) : new Decimal(numeral);
}

/** One form for equal decimals: a bigint if it is whole, else the equal number, else a Decimal without spare zeros. */
export function simplest(decimal: Decimal): number | bigint | Decimal {
  const { plain } = decimal;
  if (typeof plain === 'number') return plain;
  const [floor, fraction] = partsOf(decimal);
  if (fraction === '') return floor;
  if (fitsDouble(String(decimal))) return Number(decimal);
  return decimalOf(sumOf([floor, 0], [BigInt(fraction), -fraction.length]));
}

/** The greatest integer that is not above a finite decimal, and the digits of the rest, without zeros at their end. */
export function partsOf(decimal: Decimal): [floor: bigint, fraction: string] {
  const [units, exponent] = scaledOf(decimal);
  if (exponent >= 0) return [units * 10n ** BigInt(exponent), ''];
  const one = 10n ** BigInt(-exponent);
  const rest = ((units % one) + one) % one;
  return [(units - rest) / one, withoutLastZeros(String(rest).padStart(-exponent, '0'))];
}

/** An exact order, in which a fraction that is a double counts as the digits that it is printed with. */
export function compareNumbers(a: number | bigint | Decimal, b: number | bigint | Decimal): number {
  const [x, y] = [Number(a), Number(b)];
  if (x !== y) return x < y ? -1 : 1;
  const [isEnd, isOtherEnd] = [a, b].map((one) => Number(!isFinite(one)));
  if (isEnd || isOtherEnd) return (isEnd! - isOtherEnd!) * Math.sign(x) || 0;
  const [units, exponent] = scaledOf(b);
  const [difference] = sumOf(scaledOf(a), [-units, exponent]);
  return difference < 0n ? -1 : difference > 0n ? 1 : 0;
}

/** The exact sum, with as many places as the finer of the two has. */
export function addExactly(a: number | bigint | Decimal, b: number | bigint | Decimal): Decimal {
  if (isFinite(a) && isFinite(b)) return decimalOf(sumOf(scaledOf(a), scaledOf(b)));
  return new Decimal(String((isFinite(a) ? 0 : Number(a)) + (isFinite(b) ? 0 : Number(b))));
}

function isFinite(value: number | bigint | Decimal): boolean {
  return typeof value === 'number' ? Number.isFinite(value) : !NOT_FINITE.test(String(value));
}

function scaledOf(value: number | bigint | Decimal): Scaled {
  if (typeof value === 'bigint' || Number.isInteger(value)) return [BigInt(value as number), 0];
  const [, sign, whole, fraction = '', exponent = 0] = NUMERAL.exec(String(value))!;
  return [BigInt(`${sign}${whole}${fraction}`), Number(exponent) - fraction.length];
}

function sumOf([a, first]: Scaled, [b, second]: Scaled): Scaled {
  const exponent = Math.min(first, second, 0);
  return [a * 10n ** BigInt(first - exponent) + b * 10n ** BigInt(second - exponent), exponent];
}

/** The exponent is not above 0. */
function decimalOf([units, exponent]: Scaled): Decimal {
  const digits = String(units < 0n ? -units : units).padStart(1 - exponent, '0');
  const point = digits.length + exponent;
  return new Decimal(`${units < 0n ? '-' : ''}${digits.slice(0, point)}.${digits.slice(point)}`);
}

function significantOf(numeral: string): string {
  return withoutLastZeros(numeral.replace(/e.*|\./gi, '').replace(/^[+-]?0*/, ''));
}

/** A regular expression would take quadratic time over a long run of zeros. */
function withoutLastZeros(digits: string): string {
  let end = digits.length;
  while (digits[end - 1] === '0') end--;
  return digits.slice(0, end);
}
