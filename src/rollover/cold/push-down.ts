import { isPlainText } from '../../query/comparison.js';
import { constraintOf } from '../../query/constraints.js';
import { intersection, WHOLE_KIND } from '../../query/intervals.js';
import { predicateOf } from '../../query/predicate.js';
import type { Condition, Operator, Ordering, Path, Test } from '../../query/syntax.js';
import { ALL_TIME_TEXT, soughtTimeOf, timeOrValue } from '../../query/time.js';
import { plainOf } from '../../query/typed-values.js';
import { Kind, kindOf } from '../../query/values.js';
import { cellOf, type Column, contentOf, kindIn } from './columns.js';
import {
  all,
  among,
  type ColdTable,
  compare,
  type Filter,
  KEY,
  NOTHING,
  type Sorting,
} from '../../connectors/cold-table.js';

// Inside what every database allows one statement.
const MOST_TESTS = 200;
const MOST_VALUES = 5000;

/** A column; `absent` if no row has a value at the path; undefined if only the entries themselves can tell. */
export function columnAt({ steps }: Path, columns: readonly Column[]): Column | 'absent' | undefined {
  const column = columns.find(({ name }) => name === steps[0]);
  if (column?.content === 'mixed') return undefined;
  return column?.exists && steps.length === 1 ? column : 'absent';
}

/** A filter that every match and mismatch passes, and whether nothing else does. */
export function filterOf(condition: Condition, columns: readonly Column[]): { filter: Filter; isExact: boolean } {
  let isExact = true;
  let [tests, values] = [0, 0];
  const visit = (part: Condition): Filter => {
    if ('conditions' in part) return { kind: part.kind, filters: part.conditions.map(visit) };
    tests++;
    values += part.kind === 'in' ? part.values.length : 1;
    const column = columnAt(part.path, columns);
    const filter = column === 'absent' ? constant(predicateOf(part)({})) : column && testOf(part, column);
    isExact &&= filter !== undefined;
    if (filter) return filter;
    const parts = typeof column === 'object' && column.content === 'text' ? textRangesOf(part, column) : [all()];
    tests += parts.length - 1;
    return { kind: 'or', filters: parts };
  };
  const filter = visit(condition);
  return tests > MOST_TESTS || values > MOST_VALUES ? { filter: all(), isExact: false } : { filter, isExact };
}

export function sortingOf(orderBy: readonly Ordering[], columns: readonly Column[]): Sorting[] | undefined {
  const order = new Map<string, Sorting>();
  for (const { path, descending, nullsFirst } of orderBy) {
    const column = columnAt(path, columns);
    if (!column) return undefined;
    if (column === 'absent' || order.has(column.name)) continue;
    order.set(column.name, { column: column.name, descending, nullsFirst });
  }
  return [...order.values()];
}

/** Whether ISO text may be among the values of these columns, in rows that pass. No database sorts that by its time. */
export async function mayHoldTimeText(
  table: ColdTable,
  filter: Filter,
  names: readonly string[],
  columns: readonly Column[],
): Promise<boolean> {
  const [low, high] = ALL_TIME_TEXT;
  const filters = columns
    .filter(({ name, content }) => content === 'text' && names.includes(name))
    .map(({ name }) => all(compare(name, '>=', low), compare(name, '<', high)));
  return filters.length > 0 && (await table.select(all(filter, { kind: 'or', filters }), [KEY], [], 1)).length > 0;
}

const constant = (holds: boolean): Filter => (holds ? all() : NOTHING);

/** Undefined where only the predicate can tell: for a time among text, and for kinds that are a mismatch. */
function testOf(given: Test, column: Column): Filter | undefined {
  const test = asStored(given, column);
  if (!test) return undefined;
  switch (test.kind) {
    case 'compare':
      return comparison(column, test.operator, test.value);
    case 'in': {
      if (test.negated && test.values.length === 0) return all();
      if (test.negated && test.values.some((value) => kindOf(value) === Kind.absent)) return NOTHING;
      const values = test.values.filter((value) => kindOf(value) === kindIn(column.content));
      if (values.some((value) => contentOf(value) === 'mixed')) return undefined;
      return among(column.name, values.map(cellOf), test.negated);
    }
    case 'null':
      return { kind: 'null', column: column.name, negated: test.negated };
    case 'like':
      return test.pattern === null ? NOTHING : test.negated ? undefined : likeness(column, test.pattern);
    default:
      return undefined;
  }
}

/** A test that says the same of the column's values without coercion, if there is one. */
function asStored(test: Test, { content }: Column): Test | undefined {
  if ((test.kind !== 'compare' && test.kind !== 'in') || !test.coerce) return test;
  const kind = kindIn(content);
  const isEquality = test.kind === 'in' || test.operator === '=' || test.operator === '<>';
  const operands = test.kind === 'in' ? test.values : [test.value];
  if (kind === Kind.text && operands.some((operand) => soughtTimeOf(operand) !== undefined)) return undefined;
  if (content === 'date' && operands.some(isPlainText)) return undefined;
  const values = kind === Kind.numeric ? operands.map(timeOrValue) : operands;
  if (!isEquality && kindOf(values[0]) !== kind && kindOf(values[0]) !== Kind.absent) return undefined;
  return test.kind === 'in' ? { ...test, values } : { ...test, value: values[0] };
}

/** The stretches of a text column outside which a test is false. */
function textRangesOf(test: Test, { name }: Column): Filter[] {
  const constraint = constraintOf(test);
  const texts = constraint?.points?.map(plainOf).filter((point) => typeof point === 'string') ?? [];
  const intervals = constraint && intersection(constraint.intervals, [WHOLE_KIND[Kind.text]]);
  const bounds = intervals
    ?.flatMap(({ low, high }) => [low.value, high.value])
    .filter((one) => kindOf(one) === Kind.text);
  if (!intervals || !bounds || [...texts, ...bounds].some((text) => contentOf(text) === 'mixed')) return [all()];
  const ranges = intervals.map(({ low, high }) =>
    all(
      compare(name, low.inclusive ? '>=' : '>', low.value as string),
      ...(typeof high.value === 'string' ? [compare(name, high.inclusive ? '<=' : '<', high.value)] : []),
    ),
  );
  return [among(name, texts), ...ranges];
}

function comparison({ name, content }: Column, operator: Operator, value: unknown): Filter | undefined {
  if (kindOf(value) === Kind.absent) return NOTHING;
  if (kindOf(value) !== kindIn(content)) return operator === '<>' ? among(name, [], true) : NOTHING;
  return contentOf(value) === 'mixed' ? undefined : compare(name, operator, cellOf(value));
}

/** Each database has its own idea of LIKE, and all agree on the range that a prefix stands for. */
function likeness(column: Column, pattern: string): Filter | undefined {
  const [, prefix, wildcard] = /^([^%_\\]+)(%?)$/.exec(pattern) ?? [];
  if (prefix === undefined || column.content === 'date') return undefined;
  if (!wildcard) return comparison(column, '=', prefix);
  const last = prefix.charCodeAt(prefix.length - 1);
  if (last >= 0xd7ff) return undefined;
  const from = comparison(column, '>=', prefix);
  const to = comparison(column, '<', prefix.slice(0, -1) + String.fromCharCode(last + 1));
  return from && to && all(from, to);
}
