import { readOptions, option, type OptionsOf } from '../../common/declaration.js';
import type { Class } from '../../common/decorators.js';
import { type MaybePromise, whenReady } from '../../common/maybe-promise.js';
import { checkOptionNames, flag, list, OptionError } from '../../common/options.js';
import type { EntryId, IdSource } from '../../query/ids.js';
import type { TypeName } from '../../query/path-types.js';
import { checkedId } from '../entries/identity.js';
import { SpaceDocument } from '../entries/space-document.js';
import type { SpaceTypeOptions } from '../entries/types/type-options.js';
import { InvalidEntryError } from '../errors.js';
import { bounded, boundedFind, boundedPages } from '../stores/cluster/bounded-call.js';
import { inAnyOrder } from '../stores/cluster/paging.js';
import {
  type FindCall,
  locks,
  partitionsOf,
  type QueryPlan,
  type Selection,
  type SpaceStore,
  type StoredEntry,
  type WriteCall,
} from '../stores/store.js';
import { Misses } from '../transactions/misses.js';
import { TransactionManager } from '../transactions/transaction-manager.js';
import { type CallContext, currentTransaction, type Transaction } from '../transactions/transaction.js';
import { Aggregator } from './aggregate.js';
import {
  Calls,
  type ChangeOptions,
  LOOK_OPTION_NAMES,
  type MaxOption,
  type ReadOptions,
  type TakeOptions,
  type WriteOptions,
  type WriteResult,
  CALL_DEFAULT_OPTIONS,
} from './call-options.js';
import { ChangeSet } from './change-set.js';
import { changeMatches, upsert } from './change.js';
import type {
  Aggregated,
  EntryOf,
  Grouping,
  KnownAggregations,
  Projected,
  Projecting,
  WholeEntryOf,
} from './entry-types.js';
import { GatheredWrites } from './gathered-writes.js';
import { Hold, type Reach } from './hold.js';
import { type ExecuteOptions, executeTask, type OutcomeOf, type PartitionTask } from './space-task.js';
import { Space } from './space.js';
import { bind, copierOf, formOf, isArranged, type Template } from './template.js';
import { documentTypesOf, learnIds, writeMany, writeOne } from './write.js';

export const GIGA_SPACE_OPTIONS = {
  /** The embedded space or the proxy. */
  space: option.instance(Space, 'a space').required(),
  /** Reaches every partition of an embedded space, and not only its own. On a proxy it always reaches all. */
  clustered: option.flag().default(false),
  /** The manager whose transactions its calls join. Without one, every call commits by itself. */
  transactionManager: option.instance(TransactionManager, 'a transaction manager'),
  ...CALL_DEFAULT_OPTIONS,
};

export interface GigaSpaceOptions extends OptionsOf<typeof GIGA_SPACE_OPTIONS & typeof CALL_DEFAULT_OPTIONS> {}

type AnyTemplate = Template<object> | null;
type ByIdOptions<Options> = Omit<Options, 'fifo' | 'fifoGrouping'>;
/** A compound id may also be an object with its properties. */
type IdLike = IdSource | readonly IdSource[] | Readonly<Record<string, IdSource>>;
type LookOptions = Pick<ReadOptions, 'isolation' | 'signal'>;

/** Reads and writes a space. Entries are copied on the way in and on the way out. */
export class GigaSpace {
  readonly space: Space;
  readonly clustered: boolean;
  readonly transactionManager: TransactionManager | undefined;

  /** @internal What it was made from. */
  readonly givenOptions: GigaSpaceOptions;

  readonly #calls: Calls;
  /** Set in the GigaSpace that a task gets, which reaches one partition on behalf of its parent. */
  #confinement: { readonly store: SpaceStore; readonly parent: GigaSpace } | undefined;
  #warnedOfManager = false;

  constructor(options: GigaSpaceOptions) {
    const settings = readOptions(GIGA_SPACE_OPTIONS, options);
    this.space = settings.space;
    this.clustered = settings.clustered;
    this.transactionManager = settings.transactionManager;
    this.#calls = new Calls(settings);
    this.givenOptions = { ...options };
  }

  /** @internal */
  get store(): SpaceStore {
    return this.#confinement?.store ?? this.space.storeFor(this.clustered);
  }

  /** Declares a document type, or adds to what is declared of one. A class declares itself by its decorators. */
  async registerType(type: SpaceTypeOptions | Class): Promise<void> {
    if (this.store.onGrid) await this.store.learnTypes();
    if (typeof type === 'function') this.space.types.of(type);
    else this.space.types.declare(type);
    await this.store.applyTypes();
  }

  async write<T extends object>(entry: T, options: WriteOptions = {}): Promise<WriteResult<T>> {
    const call = this.#writeCall([entry], options);
    const { store } = this;
    if (!store.onGrid) return writeOne(entry, store, this.space.types, call);
    return bounded(store, call, async (call) => {
      await learnIds(documentTypesOf([entry], this.space.types), store);
      return writeOne(entry, store, this.space.types, call);
    });
  }

  /** @throws WriteMultipleError, after writing all the others, if some entries are refused. */
  async writeMultiple<T extends object>(entries: readonly T[], options: WriteOptions = {}): Promise<WriteResult<T>[]> {
    const call = this.#writeCall(entries, options);
    const { store } = this;
    if (!store.onGrid) return writeMany(entries, store, this.space.types, call);
    return bounded(store, call, async (call) => {
      await learnIds(documentTypesOf(list('entries', entries), this.space.types), store);
      return writeMany(entries, store, this.space.types, call);
    });
  }

  async read<Q extends AnyTemplate, Paths extends string = string>(
    template: Q,
    options: Projecting<ReadOptions, WholeEntryOf<Q>, Paths> = {},
  ): Promise<EntryOf<Q, Paths> | undefined> {
    return whenReady(this.#find<EntryOf<Q, Paths>>('read', true, template, options), first);
  }

  /** With a timeout, it waits until there is at least one match. */
  async readMultiple<Q extends AnyTemplate, Paths extends string = string>(
    template: Q,
    options: Projecting<ReadOptions & MaxOption, WholeEntryOf<Q>, Paths> = {},
  ): Promise<EntryOf<Q, Paths>[]> {
    return this.#find('read', false, template, options);
  }

  async readById<T extends object = SpaceDocument, Paths extends string = string>(
    type: Class<T> | TypeName<T> | string,
    id: IdLike,
    options: Projecting<ByIdOptions<ReadOptions>, NoInfer<T>, Paths> = {},
  ): Promise<Projected<T, Paths> | undefined> {
    return whenReady(this.#findByIds<Projected<T, Paths>>('read', true, type, [id], options), first);
  }

  /** One result for each id, in their order: its entry, or undefined. */
  async readByIds<T extends object = SpaceDocument, Paths extends string = string>(
    type: Class<T> | TypeName<T> | string,
    ids: readonly IdLike[],
    options: Projecting<ByIdOptions<ReadOptions>, NoInfer<T>, Paths> = {},
  ): Promise<(Projected<T, Paths> | undefined)[]> {
    return this.#findByIds('read', false, type, ids, options);
  }

  async take<Q extends AnyTemplate, Paths extends string = string>(
    template: Q,
    options: Projecting<TakeOptions, WholeEntryOf<Q>, Paths> = {},
  ): Promise<EntryOf<Q, Paths> | undefined> {
    return whenReady(this.#find<EntryOf<Q, Paths>>('take', true, template, options), first);
  }

  /** With a timeout, it waits until there is at least one match. */
  async takeMultiple<Q extends AnyTemplate, Paths extends string = string>(
    template: Q,
    options: Projecting<TakeOptions & MaxOption, WholeEntryOf<Q>, Paths> = {},
  ): Promise<EntryOf<Q, Paths>[]> {
    return this.#find('take', false, template, options);
  }

  async takeById<T extends object = SpaceDocument, Paths extends string = string>(
    type: Class<T> | TypeName<T> | string,
    id: IdLike,
    options: Projecting<ByIdOptions<TakeOptions>, NoInfer<T>, Paths> = {},
  ): Promise<Projected<T, Paths> | undefined> {
    return whenReady(this.#findByIds<Projected<T, Paths>>('take', true, type, [id], options), first);
  }

  async count(template: AnyTemplate, options: LookOptions = {}): Promise<number> {
    checkOptionNames(options, LOOK_OPTION_NAMES.count);
    const call = this.#calls.find('look', false, options, this.#transaction({ template, looks: true }));
    const { store } = this;
    const bound = bind(template, this.space.types);
    return bounded(store, call, (call) => store.count(store.onGrid ? inAnyOrder(bound) : bound, call));
  }

  /** Removes every match that no other transaction holds, and resolves to their number. */
  async clear(template: AnyTemplate, options?: never): Promise<number> {
    refuseOptions('clear', options);
    const call = this.#calls.find('take', false, {}, this.#transaction({ template }));
    const bound = bind(template, this.space.types);
    const found = await this.store.find(bound, call);
    noteMisses(call, bound, found);
    return found.length;
  }

  /** Edits every match, all or none, and resolves to their number. Entries keep their leases unless one is given. */
  async change(template: AnyTemplate, changes: ChangeSet, options: ChangeOptions = {}): Promise<number> {
    if (!(changes instanceof ChangeSet)) throw new InvalidEntryError('A change needs a ChangeSet');
    const call = {
      ...this.#calls.change(options, this.#transaction({ template })),
      heldUp: Hold.on(this.space)?.transaction,
    };
    const bound = bind(template, this.space.types);
    return bounded(this.store, call, async (call) => {
      if (!flag('upsert', options.upsert ?? false)) return changeMatches(this.store, bound, changes, call);
      await learnIds([bound.type], this.store);
      const { lease } = this.#calls.write({ lease: options.lease || undefined }, undefined);
      return upsert(this.store, bound, changes, call, lease);
    });
  }

  /** Computes figures over the matches, such as `{ total: { sum: 'amount' } }`: one row, or one for each group. */
  async aggregate<
    Q extends AnyTemplate,
    const A extends KnownAggregations<WholeEntryOf<Q>, A>,
    Keys extends string | undefined = undefined,
  >(
    template: Q,
    aggregations: A,
    options: LookOptions & Grouping<WholeEntryOf<Q>, Keys> = {},
  ): Promise<Aggregated<A, WholeEntryOf<Q>, Keys>> {
    checkOptionNames(options, LOOK_OPTION_NAMES.aggregate);
    const call = this.#calls.find('look', false, options, this.#transaction({ template, looks: true }));
    const bound = bind(template, this.space.types);
    const aggregator = new Aggregator(aggregations, options.groupBy);
    // An ORDER BY gives the order of the rows.
    const isOrdered = !this.store.onGrid || (options.groupBy && bound.query.orderBy.length > 0);
    for await (const page of this.#pages(isOrdered ? bound : inAnyOrder(bound), call)) aggregator.add(page);
    return aggregator.result() as Aggregated<A, WholeEntryOf<Q>, Keys>;
  }

  /** Yields once each entry that matches throughout the loop, and none that is written new meanwhile. It locks nothing. */
  async *iterator<Q extends AnyTemplate, Paths extends string = string>(
    template: Q,
    options: Projecting<
      Pick<ReadOptions, 'isolation' | 'projections' | 'fifo' | 'signal'> & MaxOption,
      WholeEntryOf<Q>,
      Paths
    > = {},
  ): AsyncGenerator<EntryOf<Q, Paths>, void> {
    checkOptionNames(options, LOOK_OPTION_NAMES.iterator);
    const call = this.#calls.find('look', false, options, this.#transaction({ template, looks: true }));
    const bound = bind(template, this.space.types, { fifo: options.fifo });
    const copy = copierOf(bound.form, options.projections ?? bound.projections);
    for await (const page of this.#pages(bound, call)) {
      for (const stored of page) {
        options.signal?.throwIfAborted();
        yield copy(stored) as EntryOf<Q, Paths>;
      }
    }
  }

  /** Runs a task, in this process, with a GigaSpace for one partition; or for each of several, and then reduces. */
  async execute<Task extends PartitionTask<GigaSpace, unknown>>(task: Task, options: ExecuteOptions = {}) {
    const whole = this.space.storeFor(true);
    const views = partitionsOf(whole).map((store) => {
      const view = new GigaSpace({ ...this.givenOptions, clustered: false });
      view.#confinement = { store, parent: this.#confinement?.parent ?? this };
      return view;
    });
    return (await executeTask(task, options, views)) as OutcomeOf<Task>;
  }

  /** Says which indexes a template uses and how many entries it looks at, for its type and for each subtype. */
  async explain(template: AnyTemplate, options?: never): Promise<QueryPlan[]> {
    refuseOptions('explain', options);
    return this.store.explain(bind(template, this.space.types));
  }

  /** @internal For the caller's transaction. Undefined where a write takes no round trip. */
  gatherWrites(options: WriteOptions): GatheredWrites | undefined {
    const call = this.#calls.write(options, this.#transaction());
    return this.store.onGrid && call.transaction ? new GatheredWrites(this.store, this.space.types, call) : undefined;
  }

  /** @internal The ids of the entries with one value in one property, in write order. */
  async idsWhere(typeName: string, property: string, value: unknown): Promise<EntryId[]> {
    const template = bind(new SpaceDocument(typeName, { [property]: value }), this.space.types);
    this.store.expect(template);
    const call = this.#calls.find('look', false, {}, this.#transaction());
    return (await this.store.find({ ...template, fifo: true }, call)).map(({ id }) => id);
  }

  #find<T>(verb: 'read' | 'take', single: boolean, template: unknown, options: ReadOptions): MaybePromise<T[]> {
    return whenReady(this.#stored(verb, single, template, options), ({ found, copy }) => found.map(copy) as T[]);
  }

  async *#pages(selection: Selection, call: FindCall) {
    const { store } = this;
    if (store.onGrid) yield* boundedPages(store, call, store.pages(selection, call));
    else yield await store.find(selection, call);
  }

  #stored(verb: 'read' | 'take', single: boolean, template: unknown, options: ReadOptions) {
    const call = this.#calls.find(verb, single, options, this.#transaction({ template }));
    const bound = bind(template, this.space.types, { fifo: options.fifo, grouped: options.fifoGrouping });
    const copy = copierOf(bound.form, options.projections ?? bound.projections);
    const { store } = this;
    const finding = store.onGrid
      ? boundedFind(store, call, (call) => store.find(bound, call))
      : store.find(bound, call);
    return whenReady(finding, (found) => {
      noteMisses(call, bound, found);
      return { found, copy };
    });
  }

  #findByIds<T>(
    verb: 'read' | 'take',
    single: boolean,
    named: Class | string,
    given: readonly IdLike[],
    options: ReadOptions,
  ): MaybePromise<(T | undefined)[]> {
    const call = this.#calls.find(verb, single, options, this.#transaction({ type: named, ids: given }), true);
    const type = this.space.types.of(named);
    const ids = list('ids', given).map((id) => checkedId(id, type.declaredId, type.name));
    const copy = copierOf(formOf(named), options.projections);
    const { store } = this;
    const finding = store.onGrid
      ? boundedFind(store, call, (call) => store.findByIds(type, ids, call))
      : store.findByIds(type, ids, call);
    return whenReady(finding, (found) => {
      if (call.transaction && locks(call)) Misses.noteIds(call.transaction, type, ids, found);
      return found.map((stored) => stored && (copy(stored) as T));
    });
  }

  #writeCall(entries: readonly object[], options: WriteOptions): WriteCall & CallContext {
    const call = this.#calls.write(options, this.#transaction({ entries }));
    const hold = Hold.on(this.space);
    return hold ? { ...call, heldUp: hold.transaction } : call;
  }

  #transaction(reach?: Reach): Transaction | undefined {
    const hold = Hold.on(this.space);
    if (reach && hold?.admits(reach)) return hold.transaction;
    const transaction = currentTransaction();
    if (!transaction) return undefined;
    const { host, manager } = transaction.terms;
    if (host === (this.#confinement?.parent ?? this) || (manager !== undefined && manager === this.transactionManager))
      return transaction;
    if (!host && !this.transactionManager && !this.#warnedOfManager) {
      this.#warnedOfManager = true;
      this.space.logger.warn(
        { space: this.space.name },
        `A GigaSpace of "${this.space.name}" was called in a transaction, but has no tx-manager, so it does not join it`,
      );
    }
    return undefined;
  }
}

function noteMisses(call: FindCall, selection: Selection, found: readonly StoredEntry[]): void {
  // These can find nothing although a match is there for the taking.
  const isPartial = call.max === 0 || selection.grouped || isArranged(selection.query);
  if (locks(call) && call.transaction && !(isPartial && found.length === 0)) {
    Misses.noteQuery(call.transaction, selection, found);
  }
}

/** Ignoring one could do harm, as a `max` on `clear` would. */
function refuseOptions(call: string, options: unknown): void {
  if (options !== undefined) throw new OptionError('options', `cannot be given to ${call}(), which has none`);
}

function first<T>(entries: readonly T[]): T | undefined {
  return entries[0];
}
