import type { Aggregated, Aggregations } from '../space/aggregate.js';
import type { MaxOption } from '../space/call-options.js';
import type { GigaSpace } from '../space/giga-space.js';
import type { EntryOf, Template } from '../space/template.js';
import { RolloverError } from './errors.js';
import { QueryGate } from './query-gate.js';
import type { RolloverStats, RollResult } from './stats.js';

export interface DateRolloverOptions {
  readonly gigaSpace: GigaSpace;
  readonly dataSource: object;
  readonly typeName: string;
  readonly dateProperty: string;
}

export class DateRollover {
  readonly #gate: QueryGate;

  constructor(private readonly options: DateRolloverOptions) {
    this.#gate = new QueryGate(options.typeName);
  }

  async roll(_date: Date | string | number | bigint): Promise<RollResult> {
    throw new RolloverError('No database tier is available');
  }

  async restore(_date: Date | string | number | bigint): Promise<RollResult> {
    throw new RolloverError('No database tier is available');
  }

  readMultiple<Q extends Template<object>>(template: Q, options: MaxOption = {}): Promise<EntryOf<Q>[]> {
    return this.#gate.admit(() => this.options.gigaSpace.readMultiple(template, options));
  }

  count(template: Template<object>): Promise<number> {
    return this.#gate.admit(() => this.options.gigaSpace.count(template));
  }

  aggregate<const A extends Aggregations, const Path extends string>(
    template: Template<object>,
    aggregations: A,
    options: { readonly groupBy: readonly Path[] },
  ): Promise<(Aggregated<A> & Record<Path, unknown>)[]>;
  aggregate<const A extends Aggregations>(template: Template<object>, aggregations: A): Promise<Aggregated<A>>;
  aggregate(template: Template<object>, aggregations: Aggregations, options = {}): Promise<object> {
    return this.#gate.admit(() => this.options.gigaSpace.aggregate(template, aggregations, options));
  }

  /** Rejects new queries, and resolves once the running ones have ended. */
  block(): Promise<void> {
    this.#gate.isBlocked = true;
    return this.#gate.drained();
  }

  allow(): void {
    this.#gate.isBlocked = false;
  }

  stats(): RolloverStats {
    const { typeName, dateProperty } = this.options;
    const { isBlocked: blocked, running: runningQueries } = this.#gate;
    return { typeName, dateProperty, blocked, runningQueries, coldDates: [], rolling: undefined, lastError: undefined };
  }
}
