import { compareBy } from '../../../../query/order.js';
import { readerOf } from '../../../../query/path.js';
import type { Ordering, Properties } from '../../../../query/syntax.js';
import { timeOrValue } from '../../../../query/time.js';
import { Kind, kindOf } from '../../../../query/values.js';
import type { StoredEntry } from '../../store.js';
import type { Block } from './block.js';
import { LONGEST_TEXT } from './summary.js';

/** The place of an entry in the order of a query. */
export interface Rank {
  readonly sequence: number;
  readonly values: readonly unknown[];
  readonly keys: readonly unknown[];
}

const NONE: readonly unknown[] = [];

/** Orders entries by an ORDER BY, which may be empty, and then in write order. */
export class Ranking {
  readonly #readers: readonly ((properties: Properties) => unknown)[];

  constructor(private readonly orderBy: readonly Ordering[]) {
    this.#readers = orderBy.map(({ path }) => readerOf(path));
  }

  rankOf({ sequence, properties }: StoredEntry): Rank {
    if (this.#readers.length === 0) return { sequence, values: NONE, keys: NONE };
    const values = this.#readers.map((read) => read(properties));
    return { sequence, values, keys: values.map((one, at) => (this.orderBy[at]!.coerce ? timeOrValue(one) : one)) };
  }

  /** A rank that no entry of a block precedes, if that can be told without reading it. */
  boundOf({ leastSequence, summary }: Block): Rank | undefined {
    const [first] = this.orderBy;
    if (!first) return { sequence: leastSequence, values: NONE, keys: NONE };
    const values = [summary.boundIn(first)];
    return values[0] === undefined ? undefined : { sequence: 0, values, keys: values };
  }

  compare(a: Rank, b: Rank): number {
    // A bound may have the first value only, and then precedes all that share it.
    for (let at = 0; at < a.values.length && at < b.values.length; at++) {
      const order = compareBy(this.orderBy[at]!, a.values[at], b.values[at], a.keys[at], b.keys[at]);
      if (order !== 0) return order;
    }
    return a.sequence - b.sequence;
  }
}

/** Whether a value may be remembered for each block without filling the heap. */
export function isSmall(value: unknown): boolean {
  return typeof value === 'string' ? value.length <= LONGEST_TEXT : kindOf(value) <= Kind.text;
}
