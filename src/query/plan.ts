import { type Constraint, constraintOf, constraintsOf } from './constraints.js';
import type { Bound, Interval } from './intervals.js';
import { isMultiValued } from './path.js';
import type { Condition, Path } from './syntax.js';
import { timeOrValue } from './time.js';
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

/** Lookups that together yield every match and every mismatch, some perhaps twice, or undefined if only a full scan does. */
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
  const element = constraints.find(({ path, isPinned }) => isPinned && isMultiValued(path));
  const choice = parts.find(({ kind }) => kind === 'or');
  return [
    ...branchesOf(choice, parts).flatMap(fittingIndexes),
    ...(paths.length > 0 ? [paths.map(({ path }) => path)] : []),
    ...(element ? [[element.path]] : []),
  ];
}

/** The paths that a condition pins to one value each, with those values. A time, which has many spellings, pins none. */
export function equalitiesOf(condition: Condition): { paths: Path[]; values: unknown[] } {
  const pinned = [...constraintsOf(partsOf(condition)).values()].filter(
    ({ path, points, isPinned }) => isPinned && points?.length === 1 && !isMultiValued(path),
  );
  return { paths: pinned.map(({ path }) => path), values: pinned.map(({ points }) => points![0]) };
}

/** Whether a lookup that was planned for a condition yields nothing but matches. */
export function isExact({ index, range }: Lookup<IndexShape>, condition: Condition): boolean {
  if (range.interval?.auxiliary) return false;
  return partsOf(condition).every((part) => {
    if (part.kind === 'null' && !part.negated && !isMultiValued(part.path)) {
      return range.prefix[index.paths.findIndex(({ text }) => text === part.path.text)] === null;
    }
    if (part.kind !== 'compare' || part.operator === '<>' || isMultiValued(part.path)) return false;
    if (kindOf(part.value) === Kind.absent || kindOf(part.value) === Kind.other) return false;
    const column = index.paths.findIndex(({ text }) => text === part.path.text);
    if (part.operator !== '=') return column === range.prefix.length && range.interval !== undefined;
    const sought = part.coerce ? timeOrValue(part.value) : part.value;
    return column >= 0 && column < range.prefix.length && compareValues(range.prefix[column], sought) === 0;
  });
}

/** The same for a condition that may have OR and IS NULL. The lookup need not yield all of its matches. */
export function yieldsOnlyMatches(lookup: Lookup<IndexShape>, condition: Condition): boolean {
  const { index, range } = lookup;
  if (range.interval?.auxiliary) return false;
  if (condition.kind === 'and') return condition.conditions.every((part) => yieldsOnlyMatches(lookup, part));
  if (condition.kind === 'or') return condition.conditions.some((part) => yieldsOnlyMatches(lookup, part));
  if (condition.kind === 'null') {
    const column = index.paths.slice(0, range.prefix.length).findIndex(({ text }) => text === condition.path.text);
    return column >= 0 && (kindOf(range.prefix[column]) === Kind.absent) !== condition.negated;
  }
  return isExact(lookup, condition) && (!range.interval || liesWithin(lookup, condition));
}

/** `isExact` takes an interval to come from the test that it is asked about, but this one may be another branch's. */
function liesWithin({ index, range }: Lookup<IndexShape>, test: Condition): boolean {
  const constraint = constraintOf(test);
  if (constraint?.path.text !== index.paths[range.prefix.length]!.text) return true;
  const { low, high } = range.interval!;
  const reaches = (outer: Bound, inner: Bound, direction: 1 | -1): boolean => {
    const order = compareValues(outer.value, inner.value) * direction;
    return order > 0 || (order === 0 && (outer.inclusive || !inner.inclusive));
  };
  return constraint.intervals.some((one) => !one.auxiliary && reaches(one.low, low, -1) && reaches(one.high, high, 1));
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
  const ranges: KeyRange[] = [];
  let prefixes: unknown[][] = [[]];
  let share = 1;
  let pinned = 0;
  for (const path of index.paths) {
    const constraint = constraints.get(path.text);
    if (!constraint || !(index.ordered || constraint.isPinned)) break;
    const { points, intervals } = constraint;
    if (points && prefixes.length > 1 && prefixes.length * (points.length + intervals.length) > MOST_COMBINATIONS)
      break;
    if (index.ordered)
      for (const prefix of prefixes) for (const interval of intervals) ranges.push({ prefix, interval });
    if (!points) {
      const main = intervals.filter(({ auxiliary }) => !auxiliary).length || Math.min(1, intervals.length);
      return { lookups: ranges.map((range) => ({ index, range })), share: share * Math.min(0.9, 0.3 * main) };
    }
    prefixes = prefixes.flatMap((prefix) => points.map((point) => [...prefix, point]));
    share *= Math.min(0.9, points.length * (typeof points[0] === 'boolean' || points[0] == null ? 0.5 : 0.01));
    pinned++;
  }
  if (pinned === 0) return undefined;
  const findsOne = index.unique && pinned === index.paths.length && prefixes[0]?.every((value) => value != null);
  const lookups = [...prefixes.map((prefix) => ({ prefix })), ...ranges].map((range) => ({ index, range }));
  return { lookups, share: findsOne ? 0 : share };
}
