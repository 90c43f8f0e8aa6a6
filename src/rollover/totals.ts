import { aggregate, type Aggregation, type Aggregations } from '../space/api/aggregate.js';
import type { StoredEntry } from '../space/stores/store.js';

/** A figure that can be computed in parts. A sum is always followed by the count of its values. */
export interface Measure {
  readonly kind: 'count' | 'sum' | 'min' | 'max';
  readonly path: string;
}

/** The values of one group, and then its measures. */
export type Subtotal = readonly unknown[];

/** So many subtotals may wait, beyond twice the number of groups, before they are merged. */
const SLACK = 1000;

/** Aggregates entries that come in parts, some as subtotals, by the rules of the space's own `aggregate`. */
export class Totals {
  readonly groupBy: readonly string[];
  readonly measures: Measure[] = [];
  readonly #isGrouped: boolean;
  readonly #figures: { name: string; place: number; isAverage: boolean }[] = [];
  #subtotals: Subtotal[] = [];
  #groups = 0;

  constructor(aggregations: Aggregations, groupBy: readonly string[] | undefined) {
    // It refuses what is malformed.
    aggregate([], aggregations, groupBy);
    this.groupBy = groupBy ?? [];
    this.#isGrouped = groupBy !== undefined;
    for (const [name, aggregation] of Object.entries(aggregations)) {
      const [[kind, path]] = Object.entries(aggregation) as [[Measure['kind'] | 'average', string]];
      this.#figures.push({ name, place: this.groupBy.length + this.measures.length, isAverage: kind === 'average' });
      if (kind === 'sum' || kind === 'average') this.measures.push({ kind: 'sum', path }, { kind: 'count', path });
      else this.measures.push({ kind, path });
    }
  }

  addEntries(entries: readonly StoredEntry[]): void {
    this.addSubtotals(subtotalsOf(entries, this.groupBy, this.measures));
  }

  addSubtotals(subtotals: readonly Subtotal[]): void {
    for (const subtotal of subtotals) this.#subtotals.push(subtotal);
    if (this.#subtotals.length > 2 * this.#groups + SLACK) this.#merge();
  }

  result(): object {
    this.#merge();
    const rowOf = (cells: Subtotal): object =>
      Object.fromEntries([
        ...this.groupBy.map((path, place) => [path, cells[place]]),
        ...this.#figures.map(({ name, place, isAverage }) => [
          name,
          isAverage && cells[place] !== null ? Number(cells[place]) / Number(cells[place + 1]) : cells[place],
        ]),
      ]) as object;
    if (this.#isGrouped) return this.#subtotals.map(rowOf);
    return rowOf(this.#subtotals[0] ?? this.measures.map(({ kind }) => (kind === 'count' ? 0 : null)));
  }

  #merge(): void {
    const entries = this.#subtotals.map((cells) => ({
      properties: Object.fromEntries(cells.map((cell, place) => [nameOf(place), cell])),
    }));
    const { length } = this.groupBy;
    this.#subtotals = subtotalsOf(
      entries as StoredEntry[],
      this.groupBy.map((_, place) => nameOf(place)),
      this.measures.map(({ kind }, place) => ({ kind: kind === 'count' ? 'sum' : kind, path: nameOf(length + place) })),
    );
    this.#groups = this.#subtotals.length;
  }
}

const nameOf = (place: number): string => `c${place}`;

function subtotalsOf(entries: readonly StoredEntry[], groupBy: readonly string[], measures: readonly Measure[]) {
  // No path is spelt like these names.
  const named = measures.map(({ kind, path }, place) => [`#${place}`, { [kind]: path } as Aggregation] as const);
  const rows = aggregate(entries, Object.fromEntries(named), groupBy) as Record<string, unknown>[];
  return rows.map((row): Subtotal => [...groupBy.map((path) => row[path]), ...named.map(([name]) => row[name])]);
}
