/** The properties of an entry, which is all that a query looks at. */
export type Properties = Record<string, unknown>;

/** Stands for `[*]` in a path. */
export const ANY_ELEMENT = Symbol('[*]');

export interface Path {
  /** One spelling for each path, such as `author.tags[*]`: equal paths have equal text. */
  readonly text: string;
  readonly steps: readonly (string | typeof ANY_ELEMENT)[];
}

export type Operator = '=' | '<>' | '<' | '<=' | '>' | '>=';

/**
 * What SQL queries and template objects both become, with every parameter bound.
 * BETWEEN is two comparisons, except over `[*]`, where one element has to meet both ends.
 * An `and` never holds another `and`, and an empty one matches everything.
 */
export type Condition = { readonly kind: 'and' | 'or'; readonly conditions: readonly Condition[] } | Test;

export type Test =
  | (Comparing & { readonly kind: 'compare'; readonly operator: Operator; readonly value: unknown })
  | (Comparing & { readonly kind: 'between'; readonly low: unknown; readonly high: unknown })
  | (Comparing & { readonly kind: 'in'; readonly values: readonly unknown[]; readonly negated: boolean })
  | { readonly kind: 'like' | 'rlike'; readonly path: Path; readonly pattern: string | null; readonly negated: boolean }
  | { readonly kind: 'null'; readonly path: Path; readonly negated: boolean };

export interface Comparing {
  readonly path: Path;
  /**
   * Set for what a user asks: ISO text is a time, and kinds that cannot be compared are a mismatch.
   * Without it, text is text, and a value of another kind just fails.
   */
  readonly coerce?: boolean | undefined;
}

export interface Ordering extends Comparing {
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

export interface BoundQuery {
  /** Keeps the query to the partition of this value. */
  readonly routing?: unknown;
  readonly condition: Condition;
  /** Keeps one entry for each distinct combination of these values. */
  readonly groupBy: readonly Path[];
  readonly orderBy: readonly Ordering[];
  /** From ROWNUM: how many results to pass over, and the most to return (`Infinity` for all). */
  readonly offset: number;
  readonly limit: number;
}
