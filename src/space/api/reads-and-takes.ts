import type { Class } from '../../common/decorators.js';
import { type MaybePromise, whenReady } from '../../common/maybe-promise.js';
import { OptionError } from '../../common/options.js';
import type { IdSource } from '../../query/ids.js';
import type { TypeName } from '../../query/path-types.js';
import type { SpaceDocument } from '../entries/space-document.js';
import type { SpaceStore } from '../stores/store.js';
import type { Transaction } from '../transactions/transaction.js';
import type { Trailing } from './call-arguments.js';
import type { Calls, MaxOption, ReadOptions, RoutingOption, TakeOptions } from './call-options.js';
import type { EntryOf, Projected, Projecting, WholeEntryOf } from './entry-types.js';
import { findCopies, findCopiesByIds } from './finder.js';
import type { Reach } from './hold.js';
import { type IdLike, IdQuery, IdsQuery, QueryByIds } from './id-query.js';
import { JavaMethods } from './java-methods.js';
import type { Space } from './space.js';
import type { AnyTemplate } from './template.js';

type ById<Options> = Omit<Options, 'fifo' | 'fifoGrouping'> & RoutingOption;
type Routing = IdSource | boolean | null | undefined;

/** The calls of a GigaSpace that hand entries out. */
export abstract class ReadsAndTakes extends JavaMethods {
  abstract readonly space: Space;
  /** @internal */
  protected abstract readonly calls: Calls;

  /** @internal */
  abstract get store(): SpaceStore;

  /** @internal */
  protected abstract joinedTransaction(reach?: Reach): Transaction | undefined;

  async read<Q extends AnyTemplate, Paths extends string = string>(
    template: Q,
    ...rest: Trailing<Projecting<ReadOptions, WholeEntryOf<Q>, Paths>, 'Read', [timeout: number]>
  ): Promise<EntryOf<Q, Paths> | undefined> {
    return whenReady(this.#find<EntryOf<Q, Paths>>('read', true, template, rest), first);
  }

  /** With a timeout, it waits until there is at least one match. */
  async readMultiple<Q extends AnyTemplate, Paths extends string = string>(
    template: Q,
    ...rest: Trailing<Projecting<ReadOptions & MaxOption, WholeEntryOf<Q>, Paths>, 'Read', [max: number]>
  ): Promise<EntryOf<Q, Paths>[]> {
    return this.#find('read', false, template, rest);
  }

  readById<Q extends IdQuery<object>>(
    query: Q,
    ...rest: Trailing<Omit<ById<ReadOptions>, 'projections' | 'routing'>, 'Read', [timeout: number]>
  ): Promise<EntryOf<Q> | undefined>;
  readById<T extends object = SpaceDocument, Paths extends string = string>(
    type: Class<T> | TypeName<T> | string,
    id: IdLike,
    ...rest: Trailing<Projecting<ById<ReadOptions>, NoInfer<T>, Paths>, 'Read', [routing: Routing, timeout: number]>
  ): Promise<Projected<T, Paths> | undefined>;
  async readById(target: unknown, ...rest: unknown[]): Promise<unknown> {
    return whenReady(this.#findByIds('read', true, target, rest), first);
  }

  /** One result for each id, in their order: its entry, or undefined. */
  readByIds<Q extends IdsQuery<object>>(
    query: Q,
    ...rest: Trailing<Omit<ById<ReadOptions>, 'projections' | 'routing'>, 'Read'>
  ): Promise<(EntryOf<Q> | undefined)[]>;
  readByIds<T extends object = SpaceDocument, Paths extends string = string>(
    type: Class<T> | TypeName<T> | string,
    ids: readonly IdLike[],
    ...rest: Trailing<Projecting<ById<ReadOptions>, NoInfer<T>, Paths>, 'Read', [routing: Routing | readonly Routing[]]>
  ): Promise<(Projected<T, Paths> | undefined)[]>;
  async readByIds(target: unknown, ...rest: unknown[]): Promise<unknown[]> {
    return this.#findByIds('read', false, target, rest);
  }

  async take<Q extends AnyTemplate, Paths extends string = string>(
    template: Q,
    ...rest: Trailing<Projecting<TakeOptions, WholeEntryOf<Q>, Paths>, 'Take', [timeout: number]>
  ): Promise<EntryOf<Q, Paths> | undefined> {
    return whenReady(this.#find<EntryOf<Q, Paths>>('take', true, template, rest), first);
  }

  /** With a timeout, it waits until there is at least one match. */
  async takeMultiple<Q extends AnyTemplate, Paths extends string = string>(
    template: Q,
    ...rest: Trailing<Projecting<TakeOptions & MaxOption, WholeEntryOf<Q>, Paths>, 'Take', [max: number]>
  ): Promise<EntryOf<Q, Paths>[]> {
    return this.#find('take', false, template, rest);
  }

  takeById<Q extends IdQuery<object>>(
    query: Q,
    ...rest: Trailing<Omit<ById<TakeOptions>, 'projections' | 'routing'>, 'Take', [timeout: number]>
  ): Promise<EntryOf<Q> | undefined>;
  takeById<T extends object = SpaceDocument, Paths extends string = string>(
    type: Class<T> | TypeName<T> | string,
    id: IdLike,
    ...rest: Trailing<Projecting<ById<TakeOptions>, NoInfer<T>, Paths>, 'Take', [routing: Routing, timeout: number]>
  ): Promise<Projected<T, Paths> | undefined>;
  async takeById(target: unknown, ...rest: unknown[]): Promise<unknown> {
    return whenReady(this.#findByIds('take', true, target, rest), first);
  }

  /** One result for each id, in their order: its entry, or undefined. */
  takeByIds<Q extends IdsQuery<object>>(
    query: Q,
    ...rest: Trailing<Omit<ById<TakeOptions>, 'projections' | 'routing'>, 'Take'>
  ): Promise<(EntryOf<Q> | undefined)[]>;
  takeByIds<T extends object = SpaceDocument, Paths extends string = string>(
    type: Class<T> | TypeName<T> | string,
    ids: readonly IdLike[],
    ...rest: Trailing<Projecting<ById<TakeOptions>, NoInfer<T>, Paths>, 'Take', [routing: Routing | readonly Routing[]]>
  ): Promise<(Projected<T, Paths> | undefined)[]>;
  async takeByIds(target: unknown, ...rest: unknown[]): Promise<unknown[]> {
    return this.#findByIds('take', false, target, rest);
  }

  #find<T>(verb: 'read' | 'take', single: boolean, template: unknown, rest: unknown[]): MaybePromise<T[]> {
    const options = this.callArguments.optionsOf<ReadOptions>(CALLS[verb][single ? 'one' : 'many'], rest);
    const call = this.calls.find(verb, single, options, this.joinedTransaction({ template, reads: verb === 'read' }));
    return findCopies(template, this.store, this.space.types, call, options);
  }

  /** `rest` begins with the id or the ids, unless `target` is a query that has them. */
  #findByIds(verb: 'read' | 'take', single: boolean, target: unknown, rest: unknown[]): MaybePromise<unknown[]> {
    const name = CALLS[verb][single ? 'id' : 'ids'];
    const query = target instanceof QueryByIds ? (target as QueryByIds<object>) : undefined;
    if (query && !(query instanceof (single ? IdQuery : IdsQuery))) {
      throw new OptionError('query', `of ${name}() must be an ${single ? 'IdQuery' : 'IdsQuery'}`);
    }
    const ids = query?.ids ?? ((single ? [rest.shift()] : rest.shift()) as IdLike[]);
    const given = this.callArguments.optionsOf<ReadOptions>(name, query ? [query.routing, ...rest] : rest);
    const options = query ? { projections: query.projections, ...given } : given;
    const type = query?.type ?? (target as Class | string);
    const call = this.calls.find(
      verb,
      single,
      options,
      this.joinedTransaction({ type, ids, reads: verb === 'read' }),
      true,
    );
    return findCopiesByIds(type, ids, this.store, this.space.types, call, options);
  }
}

const CALLS = {
  read: { one: 'read', many: 'readMultiple', id: 'readById', ids: 'readByIds' },
  take: { one: 'take', many: 'takeMultiple', id: 'takeById', ids: 'takeByIds' },
} as const;

function first<T>(entries: readonly T[]): T | undefined {
  return entries[0];
}
