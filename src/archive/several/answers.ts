// What each of a container's archives has said of one version of an entry. Its answer is a mark under its lane's name.
import { type Marks, pathOfMark } from '../../query/marks.js';
import { predicateOf } from '../../query/predicate.js';
import type { Condition } from '../../query/syntax.js';
import type { Selection } from '../../space/api/space-consumer.js';

/** An archive has given up on the entry. */
export interface Refusal {
  readonly name: string;
  readonly message: string;
  readonly attempts: number;
}

export type Answer = 'stored' | 'letGo' | Refusal;

/** What becomes of an entry, by the answers so far. */
export type Verdict =
  | { readonly fate: 'archived' | 'letGo' }
  | { readonly fate: 'wait'; readonly marks: Marks }
  | { readonly fate: 'park'; readonly marks: Marks; readonly refusals: readonly (readonly [lane: string, Refusal])[] };

/** A refusal in a FIFO group has a mark of its own. So the entry stays in its lane, where it holds the group back. */
const holding = (lane: string): string => `${lane}\n`;

export function markOf(lane: string, answer: Answer, isGrouped: boolean): Marks {
  return { [isGrouped && typeof answer === 'object' ? holding(lane) : lane]: answer };
}

export function verdictOn(marks: Marks, lanes: readonly string[]): Verdict {
  const answers = lanes.map((lane) => [lane, (marks[lane] ?? marks[holding(lane)]) as Answer | undefined] as const);
  if (answers.some(([, answer]) => answer === undefined)) return { fate: 'wait', marks };
  const refusals = answers.flatMap(([lane, answer]) => (typeof answer === 'object' ? [[lane, answer] as const] : []));
  if (refusals.length === 0) return { fate: answers.some(([, answer]) => answer === 'letGo') ? 'letGo' : 'archived' };
  // Without the refusals, a replay goes to exactly those archives.
  const kept = Object.fromEntries(answers.filter(([, answer]) => typeof answer === 'string'));
  return { fate: 'park', marks: kept, refusals };
}

/** Whether this lane has refused the head of a FIFO group, which is parked once the others have answered. */
export function isHolding(marks: Marks | undefined, lane: string, lanes: readonly string[]): boolean {
  return marks?.[holding(lane)] !== undefined && verdictOn(marks, lanes).fate === 'wait';
}

/** The matches that none of these lanes has answered for, or with `isAnswered` those that all have. */
export function narrowed(selection: Selection, lanes: readonly string[], isAnswered: boolean): Selection {
  const { query, test } = selection;
  const own = query.condition.kind === 'and' ? query.condition.conditions : [query.condition];
  const tests = lanes.map((lane): Condition => ({ kind: 'null', path: pathOfMark(lane), negated: isAnswered }));
  const passes = predicateOf({ kind: 'and', conditions: tests });
  return {
    ...selection,
    query: { ...query, condition: { kind: 'and', conditions: [...own, ...tests] } },
    test: (properties) => passes(properties) && test(properties),
  };
}
