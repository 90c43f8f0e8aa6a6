import { isMultiValued } from './path.js';
import { type Constraint, constraintsOf, type Interval } from './plan-intervals.js';
import type { Condition, Ordering, Path } from './syntax.js';
import { compareValues, Kind, kindOf } from './values.js';

/** What the planner needs to know of an index. */
export interface IndexShape {
  readonly paths: readonly Path[];
  /** Whether it can look up intervals as well as single values. */
  readonly ordered: boolean;
  /** Whether a value for every path finds one entry at most. */
  readonly unique: boolean;
}

/** The entries whose first paths equal `prefix`, and whose next one lies in `interval`. */
export interface KeyRange {
  readonly prefix: readonly unknown[];
  readonly interval?: Interval;
}

export interface Lookup<Index> {
  readonly index: Index;
  readonly range: KeyRange;
}

interface Candidate<Index> {
  readonly lookups: readonly Lookup<Index>[];
  /** A guess at the share of all entries that the lookups yield. */
  readonly share: number;
}

/** Keeps several IN lists from multiplying into more lookups than a scan would cost. */
const MOST_COMBINATIONS = 10_000;

/** Keeps the work of planning in proportion to the length of a clause. */
const MOST_SHARED_TESTS = 8;

/** Lookups that together yield every match, some perhaps twice, or undefined if only a full scan does. */
export function planOf<Index extends IndexShape>(
  condition: Condition,
  indexes: readonly Index[],
): readonly Lookup<Index>[] | undefined {
  return bestOf(condition, indexes)?.lookups;
}

/** The paths of the indexes that would let a condition be answered without looking at other entries. */
export function fittingIndexes(condition: Condition): Path[][] {
  if (condition.kind === 'or') return condition.conditions.flatMap(fittingIndexes);
  const parts = partsOf(condition);
  const constraints = [...constraintsOf(parts).values()];
  const scalar = constraints.filter(({ path }) => !isMultiValued(path));
  const paths = [...scalar.filter(({ points }) => points), ...scalar.filter(({ points }) => !points).slice(0, 1)];
  const element = constraints.find(({ path, points }) => points && isMultiValued(path));
  const choice = parts.find(({ kind }) => kind === 'or');
  return [
    ...branchesOf(choice, parts).flatMap(fittingIndexes),
    ...(paths.length > 0 ? [paths.map(({ path }) => path)] : []),
    ...(element ? [[element.path]] : []),
  ];
}

/** The paths that a condition pins to one value each, with those values. */
export function equalitiesOf(condition: Condition): { paths: Path[]; values: unknown[] } {
  const pinned = [...constraintsOf(partsOf(condition)).values()].filter(
    ({ path, points }) => points?.length === 1 && !isMultiValued(path),
  );
  return { paths: pinned.map(({ path }) => path), values: pinned.map(({ points }) => points![0]) };
}

/** Whether lookups yield their entries as an ORDER BY wants them. */
export function yieldsInOrder(
  lookups: readonly Lookup<IndexShape>[] | undefined,
  orderBy: readonly Ordering[],
): boolean {
  const [ordering, ...others] = orderBy;
  const { index, range } = (lookups?.length === 1 && lookups[0]) || {};
  return (
    index?.ordered === true &&
    range !== undefined &&
    // An index has absent values first, and an interval has none.
    (range.interval !== undefined || ordering?.nullsFirst === true) &&
    index.paths[range.prefix.length]?.text === ordering?.path.text &&
    !ordering?.descending &&
    others.length === 0
  );
}

/** Whether a lookup that was planned for a condition yields nothing but matches. */
export function isExact({ index, range }: Lookup<IndexShape>, condition: Condition): boolean {
  const parts = partsOf(condition);
  return parts.every((part) => {
    if (part.kind !== 'compare' || part.operator === '<>' || isMultiValued(part.path)) return false;
    if (kindOf(part.value) === Kind.absent || kindOf(part.value) === Kind.other) return false;
    const column = index.paths.findIndex(({ text }) => text === part.path.text);
    if (part.operator !== '=') return column === range.prefix.length && range.interval !== undefined;
    return column >= 0 && column < range.prefix.length && compareValues(range.prefix[column], part.value) === 0;
  });
}

function partsOf(condition: Condition): readonly Condition[] {
  return condition.kind === 'and' ? condition.conditions : [condition];
}

/** The branches of an OR among `parts`, each with tests from beside it, so that a compound index can serve both. */
function branchesOf(choice: Condition | undefined, parts: readonly Condition[]): Condition[] {
  if (choice?.kind !== 'or') return [];
  const shared = parts.filter(({ kind }) => kind !== 'or' && kind !== 'in').slice(0, MOST_SHARED_TESTS);
  return choice.conditions.map((branch) => ({ kind: 'and', conditions: [...shared, ...partsOf(branch)] }));
}

function bestOf<Index extends IndexShape>(
  condition: Condition,
  indexes: readonly Index[],
): Candidate<Index> | undefined {
  const parts = partsOf(condition);
  const constraints = constraintsOf(parts);
  let best: Candidate<Index> | undefined;
  const consider = (candidate: Candidate<Index> | undefined): void => {
    if (candidate && (!best || candidate.share < best.share)) best = candidate;
  };
  for (const index of indexes) consider(candidateOf(index, constraints));
  for (const part of parts) if (part.kind === 'or') consider(unionOf(branchesOf(part, parts), indexes));
  return best;
}

function unionOf<Index extends IndexShape>(
  branches: readonly Condition[],
  indexes: readonly Index[],
): Candidate<Index> | undefined {
  const candidates = branches.map((branch) => bestOf(branch, indexes));
  if (!candidates.every((candidate) => candidate !== undefined)) return undefined;
  return {
    lookups: candidates.flatMap(({ lookups }) => lookups),
    share: candidates.reduce((sum, { share }) => sum + share, 0),
  };
}

function candidateOf<Index extends IndexShape>(
  index: Index,
  constraints: ReadonlyMap<string, Constraint>,
): Candidate<Index> | undefined {
  let prefixes: unknown[][] = [[]];
  let share = 1;
  let pinned = 0;
  for (const path of index.paths) {
    const constraint = constraints.get(path.text);
    if (!constraint) break;
    if (!constraint.points) {
      if (!index.ordered) break;
      const lookups = prefixes.flatMap((prefix) =>
        constraint.intervals.map((interval) => ({ index, range: { prefix, interval } })),
      );
      return { lookups, share: share * Math.min(0.9, 0.3 * constraint.intervals.length) };
    }
    const { points } = constraint;
    if (prefixes.length > 1 && prefixes.length * points.length > MOST_COMBINATIONS) break;
    prefixes = prefixes.flatMap((prefix) => points.map((point) => [...prefix, point]));
    share *= Math.min(0.9, points.length * (typeof points[0] === 'boolean' || points[0] == null ? 0.5 : 0.01));
    pinned++;
  }
  if (pinned === 0) return undefined;
  const findsOne = index.unique && pinned === index.paths.length && prefixes[0]?.every((value) => value != null);
  return { lookups: prefixes.map((prefix) => ({ index, range: { prefix } })), share: findsOne ? 0 : share };
}
