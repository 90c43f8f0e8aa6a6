// What the parser generated from grammar.peggy returns. Offsets count from 0 in the parsed text.
import type { Operator, Ordering, Path } from './syntax.js';

export type Operand = { readonly offset: number } & (
  | { readonly kind: 'literal'; readonly value: unknown }
  | { readonly kind: 'parameter'; readonly index: number }
  | { readonly kind: 'sysdate' }
);

export interface RowNumber {
  readonly kind: 'rownum';
  readonly offset: number;
  readonly bounds: readonly { readonly operator: Operator; readonly value: Operand }[];
}

export type Term =
  | { readonly kind: 'and' | 'or'; readonly terms: readonly Term[] }
  | { readonly kind: 'compare'; readonly path: Path; readonly operator: Operator; readonly value: Operand }
  | { readonly kind: 'between'; readonly path: Path; readonly low: Operand; readonly high: Operand }
  | { readonly kind: 'in'; readonly path: Path; readonly values: readonly Operand[]; readonly negated: boolean }
  | { readonly kind: 'like' | 'rlike'; readonly path: Path; readonly pattern: Operand; readonly negated: boolean }
  | { readonly kind: 'null'; readonly path: Path; readonly negated: boolean }
  | RowNumber;

export interface Clause {
  readonly where: Term;
  readonly groupBy: readonly Path[];
  readonly orderBy: readonly Ordering[];
  readonly parameterOffsets: readonly number[];
}

export interface StartRules {
  Clause: Clause;
  LonePath: Path;
}

export function parse<Rule extends keyof StartRules>(
  text: string,
  options: { startRule: Rule; pathOf(steps: Path['steps']): Path },
): StartRules[Rule];

export type Expectation =
  | { readonly type: 'literal'; readonly text: string }
  | { readonly type: 'other'; readonly description: string }
  | { readonly type: 'end' };

export class SyntaxError extends Error {
  /** Null where the grammar has a message of its own. */
  readonly expected: readonly Expectation[] | null;
  readonly location: { readonly start: { readonly offset: number } };
}
