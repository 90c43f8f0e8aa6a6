import { SpaceUnitError } from '../../common/errors.js';
import { Decimal, fitsDouble, simplest } from '../../query/decimal.js';
import type { PropertyType } from '../../space/entries/types/type-options.js';
import { dateOfCell } from './csv-date.js';
import type { DecimalMark, NumberStyle } from './records.js';

/** As programs print them. `007`, `+49301234` and `12E345` are codes. */
const PLAIN = /^-?(?:(?:0|[1-9]\d*)(?:\.\d+)?|\.\d+|\d(?:\.\d+)?e[+-]?\d+)$/i;
/** What a property that is declared as a number takes as well. */
const LOOSE = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const GROUPED = {
  '.': /^[+-]?[1-9]\d{0,2}(?:[,' \u00a0\u202f]\d{3})+(\.\d+)?$/,
  ',': /^[+-]?[1-9]\d{0,2}(?:[.' \u00a0\u202f]\d{3})+(,\d+)?$/,
};
/** Thousands, decimals or a list. */
const AMBIGUOUS = /^-?[1-9]\d{0,2}(?:(?:,\d{3})+|\.\d{3})$/;

const EXPECTED: Readonly<Record<Exclude<PropertyType, 'text'>, string>> = {
  number: 'a number',
  integer: 'a whole number',
  bigint: 'a whole number',
  boolean: 'true or false',
  date: 'a date whose day and month can be told apart, such as 2024-05-01, 1 May 2024 or 2024-05-01T12:00:00Z',
};

/**
 * The value of one cell, or undefined for an empty one. It depends on no other row, so that their order makes no
 * difference. Throws if the cell is not of its declared type, or could be read in two ways.
 */
export function valueOfCell(cell: string, declared: PropertyType | undefined, style: NumberStyle): unknown {
  if (declared === 'text') return cell === '' ? undefined : cell;
  const text = cell.trim();
  if (text === '') return undefined;
  if (declared === undefined) return numberOf(text, style, false) ?? booleanOf(text) ?? cell;
  const value = declaredValueOf(text, declared, style);
  if (value === undefined) throw new SpaceUnitError(`is not ${EXPECTED[declared]}`);
  return value;
}

export function looksLikeNumber(cell: string): boolean {
  return LOOSE.test(cell.trim());
}

function declaredValueOf(text: string, declared: keyof typeof EXPECTED, style: NumberStyle): unknown {
  if (declared === 'boolean') return text === '1' || text === '0' ? text === '1' : booleanOf(text);
  if (declared === 'date') return dateOfCell(text);
  const number = numberOf(text, style, true);
  if (declared === 'number' || number === undefined) return number;
  // Beyond 2^53 a double is not the integer that it is printed as.
  const whole = Number.isSafeInteger(number) ? (number as number) : simplest(new Decimal(String(number)));
  if (typeof whole !== 'bigint' && !Number.isInteger(whole)) return undefined;
  return declared === 'bigint' ? BigInt(whole as number) : whole;
}

function booleanOf(text: string): boolean | undefined {
  return /^(?:true|false)$/i.test(text) ? text.length === 4 : undefined;
}

/** Without a declaration, what may be a code, such as an integer beyond 64 bits, stays text. */
function numberOf(written: string, style: NumberStyle, isDeclared: boolean): number | bigint | Decimal | undefined {
  if (!/^[-+\u2212]?[.,]?\d/.test(written)) return undefined;
  const text = written.replace('\u2212', '-');
  const plain = withPoint(text, markIn(text, style, isDeclared), isDeclared);
  if (plain === undefined || !(isDeclared ? LOOSE : PLAIN).test(plain)) return undefined;
  const number = Number(plain);
  if (!/^[+-]?\d+$/.test(plain)) {
    if (fitsDouble(plain)) return number;
    return (isDeclared || plain.includes('.')) && Decimal.isValid(plain) ? new Decimal(plain) : undefined;
  }
  if (Number.isSafeInteger(number)) return number;
  return isDeclared || (plain.length <= 20 && BigInt.asIntN(64, BigInt(plain)) === BigInt(plain))
    ? BigInt(plain)
    : undefined;
}

function markIn(text: string, { decimalMark, hasSemicolons }: NumberStyle, isDeclared: boolean): DecimalMark {
  if (decimalMark) return decimalMark;
  if (AMBIGUOUS.test(text) && (hasSemicolons || (text.includes(',') && !isDeclared))) {
    throw new SpaceUnitError(
      `is ${text.slice(0, 40)}, which can be read in two ways: name the decimal mark with --feed-decimal or ?decimal=, ` +
        'or declare the property as text',
    );
  }
  return hasSemicolons && text.lastIndexOf(',') > text.lastIndexOf('.') ? ',' : '.';
}

/** Without marks for thousands. Groups of three alone, as in `192.168.100.200` or `555 123 456`, prove nothing. */
function withPoint(text: string, mark: DecimalMark, isDeclared: boolean): string | undefined {
  const grouped = GROUPED[mark].exec(text);
  if (grouped && (isDeclared || grouped[1] || AMBIGUOUS.test(text) || /[\u00a0\u202f]/.test(text))) {
    return text.replace(mark === '.' ? /[^\d.-]/g : /[^\d,-]/g, '').replace(',', '.');
  }
  if (mark === '.') return text;
  return text.includes('.') ? undefined : text.replace(',', '.');
}
