// Random values of every kind, random clauses over them, and what the manual says of each pair. It shares no code with
// the product: every spelling is made from a known time, so nothing here parses one.
import fc from 'fast-check';

const HOUR = 3_600_000;
const START = Date.UTC(2021, 0, 1);
const OFFSETS = { Z: 0, '': 0, '+02:00': 120, '-0530': -330, '+23:59': 1439, '-23:59': -1439, '+14': 840 };

const TIMES = [-9000, -49, -24, -1, 0, 0, 1, 23, 24, 47, 72, 9000].map((hours) => START + hours * HOUR);
TIMES.push(START + 1, START - 1, START + 59_999, START + 60_000);

/** The time of each ISO text that has been drawn. */
const timeOfText = new Map();

function spelt(time, zone, separator, isShort) {
  const local = new Date(time + OFFSETS[zone] * 60_000).toISOString().slice(0, -1).replace('T', separator);
  const cut = isShort ? local.replace(/(:00)?\.000$/, '') : local;
  const text = zone === '' && isShort ? cut.replace(/.00:00$/, '') : cut + zone;
  timeOfText.set(text, time);
  return text;
}

export const times = fc.constantFrom(...TIMES);
export const isoTextsIn = (...zones) =>
  fc.tuple(times, fc.constantFrom(...zones), fc.constantFrom('T', ' '), fc.boolean()).map((parts) => spelt(...parts));
export const isoTexts = isoTextsIn(...Object.keys(OFFSETS));
const spellings = fc.oneof(
  isoTexts,
  isoTexts,
  times,
  times.map((time) => new Date(time)),
  times.map(BigInt),
);
const oddities = fc.constantFrom(
  ...['', '42', '2021', '2021-13-01', '2021-01-01 noon', '2100-01-01 noon', '1999-01-01 noon', 'tomorrow'],
  ...[true, false, 7, Buffer.from('a'), { x: 1 }],
);

/** Values, of which one in `rarity` or so is no time. */
export const valuesWith = (rarity) =>
  fc.oneof({ arbitrary: spellings, weight: rarity }, oddities, { arbitrary: fc.constant(null), weight: rarity >> 3 });

const timeOf = (value) =>
  typeof value === 'string'
    ? timeOfText.get(value)
    : ['number', 'bigint'].includes(typeof value) || value instanceof Date
      ? Number(value)
      : undefined;

/** Its place in ORDER BY: the rank of its kind, and what orders it within that. */
export function placeOf(value): [number, unknown] {
  if (value === null) return [0, 0];
  if (typeof value === 'boolean') return [1, value];
  if (timeOf(value) !== undefined) return [2, timeOf(value)];
  return typeof value === 'string' ? [3, value] : Buffer.isBuffer(value) ? [4, 0] : [5, 0];
}

const signOf = (x, y) => (x < y ? -1 : x > y ? 1 : 0);
export const byPlace = (a, b) => a[0] - b[0] || signOf(a[1], b[1]);

// The logic has three values: an AND is the least of its parts, and an OR the greatest.
export const [NO, ERROR, YES] = [0, 1, 2];

const PASSING = { '=': [0], '<': [-1], '<=': [-1, 0], '>': [1], '>=': [0, 1] };

function judge(value, operator, operand) {
  if (value === null || operand === null) return NO;
  if (operator === '<>') return YES - judge(value, '=', operand);
  const passes = (sign) => (PASSING[operator].includes(sign) ? YES : NO);
  const [[kind, own], [otherKind, other]] = [placeOf(value), placeOf(operand)];
  if (kind === otherKind) return kind === 5 && operator !== '=' ? ERROR : passes(signOf(own, other));
  if (typeof value === 'string' && typeof operand === 'string') return passes(signOf(value, operand));
  if (kind === 3 && otherKind === 2 && value.endsWith(' noon')) {
    const days = Date.parse(value.slice(0, 10)) / (24 * HOUR) - Math.floor(other / (24 * HOUR));
    if (Math.abs(days) > 1 && passes(Math.sign(days)) === NO) return NO;
  }
  if (operator !== '=') return ERROR;
  return (value instanceof Date && otherKind === 3) || (operand instanceof Date && kind === 3) ? ERROR : NO;
}

function testsAt(path, operands) {
  const test = (check, parameters, verdictOf) => ({
    where: `${path} ${check}`,
    parameters,
    verdictOf: (row) => Math.max(NO, ...(path === 'list[*]' ? row.list : [row[path]]).map(verdictOf)),
  });
  const present = operands.filter((operand) => operand !== null);
  const sign = fc.constantFrom('=', '=', '<>', '<', '<=', '>', '>=');
  return fc.oneof(
    {
      arbitrary: fc
        .tuple(sign, operands)
        .map(([operator, operand]) => test(`${operator} ?`, [operand], (value) => judge(value, operator, operand))),
      weight: 5,
    },
    fc
      .tuple(operands, operands)
      .map(([low, high]) =>
        test('BETWEEN ? AND ?', [low, high], (value) => Math.min(judge(value, '>=', low), judge(value, '<=', high))),
      ),
    fc
      .array(operands, { maxLength: 3 })
      .map((list) => test('IN (?)', [list], (value) => Math.max(NO, ...list.map((one) => judge(value, '=', one))))),
    fc
      .array(present, { minLength: 1, maxLength: 3 })
      .map((list) => test('NOT IN (?)', [list], (value) => Math.min(...list.map((one) => judge(value, '<>', one))))),
    fc.constant(test('IS NULL', [], (value) => (value === null ? YES : NO))),
  );
}

function junctions(terms) {
  return fc
    .tuple(fc.constantFrom('AND', 'AND', 'OR'), fc.array(terms, { minLength: 2, maxLength: 2 }))
    .map(([word, parts]) => ({
      where: `(${parts.map(({ where }) => where).join(` ${word} `)})`,
      parameters: parts.flatMap(({ parameters }) => parameters),
      verdictOf: (row) => (word === 'AND' ? Math.min : Math.max)(...parts.map((part) => part.verdictOf(row))),
    }));
}

/** Clauses over these paths and over `done`, each with what the model says of a row. */
export function conditionsOver(...paths) {
  const isDone = { where: 'done = true', parameters: [], verdictOf: (row) => (row.done ? YES : NO) };
  const tests = fc.oneof(...paths.map((path) => testsAt(path, valuesWith(10))), fc.constant(isDone));
  return fc.oneof(tests, tests, junctions(tests), junctions(tests), junctions(fc.oneof(tests, junctions(tests))));
}
