import { inspect } from 'node:util';
import { QueryError } from './query-error.js';
import type { Operator, Path } from './syntax.js';
import { compareInTime, leadingDayOf, parseTime, soughtTimeOf, type Span, textSpanOf, timeOrValue } from './time.js';
import { plainOf, TypedValue } from './typed-values.js';
import { compareValues, type Key, keyOf, Kind, kindOf, OTHER_KEY, valuesEqual } from './values.js';

/** A value and an operand that cannot be compared, so a test of them is neither true nor false. */
export class Mismatch {
  constructor(
    readonly path: Path,
    readonly value: unknown,
    readonly operand: unknown,
  ) {}

  toError(): QueryError {
    const [value, operand] = [this.value, this.operand].map((one) => inspect(one, { depth: -1, maxStringLength: 60 }));
    const isAboutTime = [this.value, this.operand].some((one) => soughtTimeOf(one) !== undefined);
    return new QueryError(
      `${this.path.text} holds ${value}, which cannot be compared with ${operand}: ` +
        `one is ${kindNameOf(this.value)}, and the other ${kindNameOf(this.operand)}.` +
        (isAboutTime ? ' A time is a Date, milliseconds since 1970, or ISO 8601 text such as 2026-01-31T12:00Z.' : ''),
    );
  }
}

export type Verdict = boolean | Mismatch;

export type ValueTest = (value: unknown) => Verdict;

/** Where a test looks, and whether it has the rules of the query language or takes values as they are stored. */
interface Terms {
  readonly path: Path;
  readonly coerce?: boolean | undefined;
}

type Inequality = Exclude<Operator, '=' | '<>'>;

const ACCEPTS: Record<Inequality, (order: number) => boolean> = {
  '<': (order) => order < 0,
  '<=': (order) => order <= 0,
  '>': (order) => order > 0,
  '>=': (order) => order >= 0,
};

export const never = (): boolean => false;

export function comparison(terms: Terms, operator: Operator, operand: unknown): ValueTest {
  if (isAbsent(operand)) return never;
  if (operator === '=') return equality(terms, operand);
  return operator === '<>' ? negation(equality(terms, operand)) : inequality(terms, operator, operand);
}

export function membership(terms: Terms, operands: readonly unknown[]): ValueTest {
  const keys = new Set<Key>(operands.map(keyOf));
  keys.delete(null);
  const others = keys.has(OTHER_KEY) ? operands.filter((operand) => kindOf(operand) === Kind.other) : [];
  const has = (value: unknown): boolean => {
    const key = keyOf(value);
    return key === OTHER_KEY ? others.some((other) => valuesEqual(value, other)) : keys.has(key);
  };
  if (!terms.coerce) return has;

  const byTime = new Map<number, unknown[]>();
  for (const operand of operands) {
    const time = soughtTimeOf(operand);
    if (time !== undefined) (byTime.get(time) ?? byTime.set(time, []).get(time)!).push(operand);
  }
  const text = operands.find(isPlainText);
  const dates = operands.filter(isDate);
  const dateTests = dates.map((date) => equality(terms, date));
  return (value) => {
    if (has(value)) return true;
    const time = kindOf(value) === Kind.numeric ? Number(value) : parseTime(value);
    if (time === undefined) return typeof value === 'string' && anyOf(dateTests, (test) => test(value));
    if (byTime.get(time)?.some((operand) => compareInTime(value, operand) === 0)) return true;
    return text !== undefined && value instanceof Date && new Mismatch(terms.path, value, text);
  };
}

/** An absent value passes neither a test nor its negation. */
export function negation(test: ValueTest): ValueTest {
  return (value) => {
    if (isAbsent(value)) return false;
    const verdict = test(value);
    return typeof verdict === 'boolean' ? !verdict : verdict;
  };
}

/** One true part decides, whatever the others are. */
export function anyOf<T>(parts: readonly T[], verdictOf: (part: T) => Verdict): Verdict {
  let outcome: Verdict = false;
  for (const part of parts) {
    const verdict = verdictOf(part);
    if (verdict === true) return true;
    outcome ||= verdict;
  }
  return outcome;
}

/** Whether a comparison of the query language with this operand can meet a mismatch. */
export function canMismatch(operator: Operator, operand: unknown): boolean {
  return operator === '=' || operator === '<>' ? isDate(operand) || isPlainText(operand) : !isAbsent(operand);
}

export function isAbsent(value: unknown): boolean {
  return kindOf(value) === Kind.absent;
}

export function isDate(value: unknown): value is Date {
  return value instanceof Date && !isAbsent(value);
}

export function isPlainText(value: unknown): value is string {
  return typeof value === 'string' && parseTime(value) === undefined;
}

function equality({ path, coerce }: Terms, operand: unknown): ValueTest {
  const time = coerce ? soughtTimeOf(operand) : undefined;
  if (time === undefined) {
    if (typeof operand !== 'string') return (value) => valuesEqual(value, operand);
    if (!coerce) return (value) => plainOf(value) === operand;
    return (value) => plainOf(value) === operand || (isDate(value) && new Mismatch(path, value, operand));
  }
  const isRuledOut = ruledOutByDay('=', time);
  return (value) => {
    const own = timeOrValue(value);
    if (typeof own !== 'string') return compareInTime(value, operand, own, time) === 0;
    return operand instanceof Date && !isRuledOut(own) && new Mismatch(path, value, operand);
  };
}

function inequality({ path, coerce }: Terms, operator: Inequality, operand: unknown): ValueTest {
  const kind = kindOf(operand);
  const accepts = ACCEPTS[operator];
  const bound = coerce ? timeOrValue(operand) : operand;
  const isTime = coerce && kindOf(bound) === Kind.numeric;
  const isRuledOut = kind === Kind.numeric ? ruledOutByDay(operator, Number(operand)) : never;
  return (value) => {
    const own = isTime ? timeOrValue(value) : value;
    const ownKind = kindOf(own);
    if (isTime && ownKind === Kind.numeric) return accepts(compareInTime(value, operand, own, bound));
    if (ownKind === kind && kind !== Kind.other) return accepts(compareValues(value, operand));
    return !!coerce && ownKind !== Kind.absent && !isRuledOut(value) && new Mismatch(path, value, operand);
  };
}

/**
 * Text that begins with a day well beyond the bound fails, whatever follows the day.
 * So an index can pass over such days without reading them.
 */
function ruledOutByDay(operator: Inequality | '=', time: number): (value: unknown) => boolean {
  let span: Span<string> | undefined;
  return (value) => {
    const day = leadingDayOf(value);
    if (day === undefined) return false;
    const [low, high] = (span ??= textSpanOf(time));
    return (day < low && operator[0] !== '<') || (day >= high && operator[0] !== '>');
  };
}

function kindNameOf(value: unknown): string {
  if (typeof value === 'string') return isPlainText(value) ? 'text that is no time' : 'a time as text';
  if (typeof value !== 'object') return `a ${typeof value}`;
  if (value instanceof Date) return 'a Date';
  if (value instanceof TypedValue) return `of the type ${value.constructor.name}`;
  return value instanceof Uint8Array ? 'bytes' : Array.isArray(value) ? 'an array' : 'an object';
}
