import { predicateOf } from '../../query/predicate.js';
import type { Condition, Operator, Ordering, Path } from '../../query/syntax.js';
import { Kind, kindOf } from '../../query/values.js';
import { cellOf, type Column, contentOf, kindIn } from './columns.js';
import { all, among, compare, type Filter, NOTHING, type Sorting } from './table.js';

// Inside what every database allows one statement.
const MOST_TESTS = 200;
const MOST_VALUES = 5000;

type Test = Extract<Condition, { path: Path }>;

/** A column; `absent` if no row has a value at the path; undefined if only the entries themselves can tell. */
export function columnAt({ steps }: Path, columns: readonly Column[]): Column | 'absent' | undefined {
  const column = columns.find(({ name }) => name === steps[0]);
  if (column?.content === 'mixed') return undefined;
  return column?.exists && steps.length === 1 ? column : 'absent';
}

/** A filter that every match passes, and whether nothing else does. A test that cannot be pushed down lets all pass. */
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
    return filter ?? all();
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

const constant = (holds: boolean): Filter => (holds ? all() : NOTHING);

function testOf(test: Test, column: Column): Filter | undefined {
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

function comparison({ name, content }: Column, operator: Operator, value: unknown): Filter | undefined {
  if (kindOf(value) === Kind.absent) return NOTHING;
  if (kindOf(value) !== kindIn(content)) return operator === '<>' ? among(name, [], true) : NOTHING;
  return contentOf(value) === 'mixed' ? undefined : compare(name, operator, cellOf(value));
}

/** Each database has its own idea of LIKE, and all agree on the range that a prefix stands for. */
function likeness(column: Column, pattern: string): Filter | undefined {
  const [, prefix, wildcard] = /^([^%_\\]+)(%?)$/.exec(pattern) ?? [];
  if (prefix === undefined) return undefined;
  if (!wildcard) return comparison(column, '=', prefix);
  const last = prefix.charCodeAt(prefix.length - 1);
  if (last >= 0xd7ff) return undefined;
  const from = comparison(column, '>=', prefix);
  const to = comparison(column, '<', prefix.slice(0, -1) + String.fromCharCode(last + 1));
  return from && to && all(from, to);
}
