import { readOptions, option, type OptionsOf } from '../../common/declaration.js';
import type { Class } from '../../common/decorators.js';
import { checkOptionNames, flag, list, OptionError } from '../../common/options.js';
import type { EntryId, IdSource } from '../../query/ids.js';
import { SpaceDocument } from '../entries/space-document.js';
import type { SpaceTypeOptions } from '../entries/types/type-options.js';
import { InvalidEntryError } from '../errors.js';
import { bounded } from '../stores/cluster/bounded-call.js';
import { inAnyOrder } from '../stores/cluster/paging.js';
import { partitionsOf, type QueryPlan, type SpaceStore, type WriteCall } from '../stores/store.js';
import { TransactionManager } from '../transactions/transaction-manager.js';
import { type CallContext, currentTransaction, type Transaction } from '../transactions/transaction.js';
import { Aggregator } from './aggregate.js';
import { areOptions, CallArguments, DEFAULT_MODIFIER_OPTIONS, type Trailing } from './call-arguments.js';
import {
  CALL_DEFAULT_OPTIONS,
  Calls,
  type ChangeOptions,
  LOOK_OPTION_NAMES,
  type MaxOption,
  type ReadOptions,
  type WriteOptions,
  type WriteResult,
} from './call-options.js';
import { ChangeSet } from './change-set.js';
import { changeMatches, upsert } from './change.js';
import type { Aggregated, EntryOf, Grouping, KnownAggregations, Projecting, WholeEntryOf } from './entry-types.js';
import { clearMatches, pagesIn } from './finder.js';
import { GatheredWrites } from './gathered-writes.js';
import { Hold, type Reach } from './hold.js';
import type { ChangeModifiers } from './modifiers.js';
import { ReadsAndTakes } from './reads-and-takes.js';
import { type ExecuteOptions, executeTask, type OutcomeOf, type PartitionTask } from './space-task.js';
import { Space } from './space.js';
import { type AnyTemplate, bind, copierOf } from './template.js';
import { documentTypesOf, learnIds, writeMany, writeOne } from './write.js';

export const GIGA_SPACE_OPTIONS = {
  /** The embedded space or the proxy. */
  space: option.instance(Space, 'a space').required(),
  /** Reaches every partition of an embedded space, and not only its own. On a proxy it always reaches all. */
  clustered: option.flag().default(false),
  /** The manager whose transactions its calls join. Without one, every call commits by itself. */
  transactionManager: option.instance(TransactionManager, 'a transaction manager'),
  ...CALL_DEFAULT_OPTIONS,
  ...DEFAULT_MODIFIER_OPTIONS,
};

export interface GigaSpaceOptions extends OptionsOf<
  typeof GIGA_SPACE_OPTIONS & typeof CALL_DEFAULT_OPTIONS & typeof DEFAULT_MODIFIER_OPTIONS
> {}

type LookOptions = Pick<ReadOptions, 'isolation' | 'signal'>;
type WriteArguments = Trailing<WriteOptions, 'Write', [lease: number, timeout: number]>;

/** Reads and writes a space. Entries are copied on the way in and on the way out. */
export class GigaSpace extends ReadsAndTakes {
  readonly space: Space;
  readonly clustered: boolean;
  readonly transactionManager: TransactionManager | undefined;

  /** @internal What it was made from. */
  readonly givenOptions: GigaSpaceOptions;
  /** @internal */
  readonly callArguments: CallArguments;
  /** @internal */
  protected readonly calls: Calls;

  #clusteredView: GigaSpace | undefined;
  /** Set in the GigaSpace that a task gets, which reaches one partition on behalf of its parent. */
  #confinement: { readonly store: SpaceStore; readonly parent: GigaSpace } | undefined;
  #warnedOfManager = false;

  constructor(options: GigaSpaceOptions) {
    super();
    const settings = readOptions(GIGA_SPACE_OPTIONS, options);
    this.space = settings.space;
    this.clustered = settings.clustered;
    this.transactionManager = settings.transactionManager;
    this.calls = new Calls(settings);
    this.callArguments = new CallArguments(settings);
    this.givenOptions = { ...options };
  }

  /** @internal */
  get store(): SpaceStore {
    return this.#confinement?.store ?? this.space.storeFor(this.clustered);
  }

  /** A GigaSpace with the same settings that reaches every partition. */
  getClustered(): GigaSpace {
    if (this.#confinement) return this.#confinement.parent.getClustered();
    if (this.clustered || this.space.partitions === 1) return this;
    return (this.#clusteredView ??= new GigaSpace({ ...this.givenOptions, clustered: true }));
  }

  /** Declares a document type, or adds to what is declared of one. A class declares itself by its decorators. */
  async registerType(type: SpaceTypeOptions | Class): Promise<void> {
    if (this.store.onGrid) await this.store.learnTypes();
    if (typeof type === 'function') this.space.types.of(type);
    else this.space.types.declare(type);
    await this.store.applyTypes();
  }

  async write<T extends object>(entry: T, ...rest: WriteArguments): Promise<WriteResult<T>> {
    const call = this.#writeCall([entry], rest);
    const { store } = this;
    if (!store.onGrid) return writeOne(entry, store, this.space.types, call);
    return bounded(store, call, async (call) => {
      await learnIds(documentTypesOf([entry], this.space.types), store);
      return writeOne(entry, store, this.space.types, call);
    });
  }

  /** @throws WriteMultipleError, after writing all the others, if some entries are refused. */
  async writeMultiple<T extends object>(entries: readonly T[], ...rest: WriteArguments): Promise<WriteResult<T>[]> {
    const call = this.#writeCall(entries, rest);
    const { store } = this;
    if (!store.onGrid) return writeMany(entries, store, this.space.types, call);
    return bounded(store, call, async (call) => {
      await learnIds(documentTypesOf(list('entries', entries), this.space.types), store);
      return writeMany(entries, store, this.space.types, call);
    });
  }

  async count(template: AnyTemplate, ...rest: Trailing<LookOptions, 'Count'>): Promise<number> {
    const options = this.callArguments.optionsOf<LookOptions>('count', rest);
    checkOptionNames(options, LOOK_OPTION_NAMES.count);
    const call = this.calls.find('look', false, options, this.joinedTransaction({ template, looks: true }));
    const { store } = this;
    const bound = bind(template, this.space.types);
    return bounded(store, call, (call) => store.count(store.onGrid ? inAnyOrder(bound) : bound, call));
  }

  /** Removes every match that no other transaction holds, and resolves to their number. */
  async clear(template: AnyTemplate, ...rest: Trailing<never, 'Clear'>): Promise<number> {
    refuseOptions('clear', rest.find(areOptions));
    this.callArguments.optionsOf('clear', rest);
    const call = this.calls.find('take', false, {}, this.joinedTransaction({ template }));
    return clearMatches(this.store, bind(template, this.space.types), call);
  }

  /** Edits every match, all or none, and resolves to their number. Entries keep their leases unless one is given. */
  async change(
    template: AnyTemplate,
    changes: ChangeSet,
    ...rest: Trailing<ChangeOptions, 'Change', [timeout: number]> | [modifiers: ChangeModifiers, timeout: number]
  ): Promise<number> {
    if (!(changes instanceof ChangeSet)) throw new InvalidEntryError('A change needs a ChangeSet');
    const given = this.callArguments.optionsOf<ChangeOptions>('change', rest);
    const options = changes.newLease === undefined ? given : { ...given, lease: given.lease ?? changes.newLease };
    const call = {
      ...this.calls.change(options, this.joinedTransaction({ template })),
      heldUp: Hold.on(this.space)?.transaction,
    };
    const bound = bind(template, this.space.types);
    return bounded(this.store, call, async (call) => {
      if (!flag('upsert', options.upsert ?? false)) return changeMatches(this.store, bound, changes, call);
      await learnIds([bound.type], this.store);
      const { lease } = this.calls.write({ lease: options.lease || undefined }, undefined);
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
    given?: LookOptions & Grouping<WholeEntryOf<Q>, Keys>,
  ): Promise<Aggregated<A, WholeEntryOf<Q>, Keys>> {
    const options = this.callArguments.optionsOf<NonNullable<typeof given>>('aggregate', [given]);
    checkOptionNames(options, LOOK_OPTION_NAMES.aggregate);
    const call = this.calls.find('look', false, options, this.joinedTransaction({ template, looks: true }));
    const bound = bind(template, this.space.types);
    const aggregator = new Aggregator(aggregations, options.groupBy);
    // An ORDER BY gives the order of the rows.
    const isOrdered = !this.store.onGrid || (options.groupBy && bound.query.orderBy.length > 0);
    for await (const page of pagesIn(this.store, isOrdered ? bound : inAnyOrder(bound), call)) aggregator.add(page);
    return aggregator.result() as Aggregated<A, WholeEntryOf<Q>, Keys>;
  }

  /** Yields once each entry that matches throughout the loop, and none that is written new meanwhile. It locks nothing. */
  async *iterator<Q extends AnyTemplate, Paths extends string = string>(
    template: Q,
    ...rest: Trailing<
      Projecting<
        Pick<ReadOptions, 'isolation' | 'projections' | 'fifo' | 'signal'> & MaxOption,
        WholeEntryOf<Q>,
        Paths
      >,
      'Read',
      [batchSize: number]
    >
  ): AsyncGenerator<EntryOf<Q, Paths>, void> {
    const options = this.callArguments.optionsOf<ReadOptions>('iterator', rest);
    checkOptionNames(options, LOOK_OPTION_NAMES.iterator);
    const call = this.calls.find('look', false, options, this.joinedTransaction({ template, looks: true }));
    const bound = bind(template, this.space.types, { fifo: options.fifo });
    const copy = copierOf(bound.form, options.projections ?? bound.projections);
    for await (const page of pagesIn(this.store, bound, call)) {
      for (const stored of page) {
        options.signal?.throwIfAborted();
        yield copy(stored) as EntryOf<Q, Paths>;
      }
    }
  }

  /** Runs a task, in this process, with a GigaSpace for one partition; or for each of several, and then reduces. */
  async execute<Task extends PartitionTask<GigaSpace, unknown>>(
    task: Task,
    ...rest: [options?: ExecuteOptions] | IdSource[]
  ) {
    const [first] = rest;
    const options =
      rest.length <= 1 && (first === undefined || areOptions(first))
        ? (first as ExecuteOptions | undefined)
        : { routing: rest.length > 1 ? rest : first };
    const whole = this.space.storeFor(true);
    const views = partitionsOf(whole).map((store) => {
      const view = new GigaSpace({ ...this.givenOptions, clustered: false });
      view.#confinement = { store, parent: this.#confinement?.parent ?? this };
      return view;
    });
    return (await executeTask(task, options ?? {}, views)) as OutcomeOf<Task>;
  }

  /** Says which indexes a template uses and how many entries it looks at, for its type and for each subtype. */
  async explain(template: AnyTemplate, options?: never): Promise<QueryPlan[]> {
    refuseOptions('explain', options);
    return this.store.explain(bind(template, this.space.types));
  }

  /** @internal For the caller's transaction. Undefined where a write takes no round trip. */
  gatherWrites(options: WriteOptions): GatheredWrites | undefined {
    const call = this.calls.write(options, this.joinedTransaction());
    return this.store.onGrid && call.transaction ? new GatheredWrites(this.store, this.space.types, call) : undefined;
  }

  /** @internal The ids of the entries with one value in one property, in write order. */
  async idsWhere(typeName: string, property: string, value: unknown): Promise<EntryId[]> {
    const template = bind(new SpaceDocument(typeName, { [property]: value }), this.space.types);
    this.store.expect(template);
    const call = this.calls.find('look', false, {}, this.joinedTransaction());
    return (await this.store.find({ ...template, fifo: true }, call)).map(({ id }) => id);
  }

  #writeCall(entries: readonly object[], rest: WriteArguments): WriteCall & CallContext {
    const options = this.callArguments.optionsOf<WriteOptions>('write', rest);
    const call = this.calls.write(options, this.joinedTransaction({ entries }));
    const hold = Hold.on(this.space);
    return hold ? { ...call, heldUp: hold.transaction } : call;
  }

  /** @internal */
  protected joinedTransaction(reach?: Reach): Transaction | undefined {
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

/** Ignoring one could do harm, as a `max` on `clear` would. */
function refuseOptions(call: string, options: unknown): void {
  if (options !== undefined) throw new OptionError('options', `cannot be given to ${call}(), which has none`);
}
