import { option, type SettingsOf } from '../../common/declaration.js';
import { checkOptionNames, duration, oneOf, wholeNumber } from '../../common/options.js';
import type { EntryId } from '../../query/ids.js';
import { TransactionError } from '../errors.js';
import type { Access, FindCall, Isolation, WriteCall, WriteMode } from '../stores/store.js';
import type { Transaction } from '../transactions/transaction.js';

export interface WaitOptions {
  /** How long to wait, in milliseconds. */
  readonly timeout?: number;
  /** Ends the wait, which then rejects with the signal's reason. */
  readonly signal?: AbortSignal;
}

export interface WriteOptions extends WaitOptions {
  /** How long the entry lives, in milliseconds. 0 keeps the expiry of the entry that is updated. */
  readonly lease?: number;
  readonly mode?: WriteMode;
  /** Hands back the version that was replaced. */
  readonly returnPrevious?: boolean;
}

export interface ChangeOptions extends WaitOptions {
  /** A new lease, in milliseconds. Without it, entries keep theirs. */
  readonly lease?: number;
  /** If nothing matches, creates the entry from the values that the template fixes, its id among them, and changes that. */
  readonly upsert?: boolean;
}

export interface WriteResult<T> {
  readonly id: EntryId;
  /** Counts the writes of this entry, from 1. */
  readonly version: number;
  /** In milliseconds since 1970. Undefined for an entry that lives for ever. */
  readonly expiresAt: number | undefined;
  readonly previous?: T;
}

export interface TakeOptions extends WaitOptions {
  /** The paths to return, in place of whole entries. */
  readonly projections?: readonly string[];
  /** Asks for write order, of a type that supports it. */
  readonly fifo?: boolean;
  /** Yields each FIFO group in write order, and holds the groups until the transaction ends. */
  readonly fifoGrouping?: boolean;
}

export interface ReadOptions extends TakeOptions {
  readonly isolation?: Isolation;
  /** Keeps other transactions from reading the entries as well, until this one ends. */
  readonly exclusive?: boolean;
}

export interface MaxOption {
  /** The most entries to return. */
  readonly max?: number;
}

export interface RoutingOption {
  /** Looks only in the partition of this value. For several ids it may be an array with a value for each. */
  readonly routing?: unknown;
}

const ISOLATIONS: readonly Isolation[] = ['repeatable-read', 'read-committed', 'dirty-read'];

export const CALL_DEFAULT_OPTIONS = {
  /** How many milliseconds `read` and `readById` wait for a match. */
  defaultReadTimeout: option.milliseconds().default(0),
  /** How many milliseconds `take` and `takeById` wait for a match. */
  defaultTakeTimeout: option.milliseconds().default(0),
  /** How many milliseconds a write waits for room, or for an entry that a transaction holds. */
  defaultWriteTimeout: option.milliseconds().default(10_000),
  /** How many milliseconds a written entry lives. By default, for ever. */
  defaultWriteLease: option.milliseconds().default(Infinity),
  /** What a read sees of open transactions. */
  defaultIsolation: option.choice(...ISOLATIONS).default('repeatable-read'),
};

const JAVA_ISOLATIONS = new Map<unknown, Isolation>([
  ['DEFAULT', 'repeatable-read'],
  ['READ_UNCOMMITTED', 'dirty-read'],
  ['READ_COMMITTED', 'read-committed'],
  ['REPEATABLE_READ', 'repeatable-read'],
  [-1, 'repeatable-read'],
  [1, 'dirty-read'],
  [2, 'read-committed'],
  [4, 'repeatable-read'],
]);

/** Also takes Spring's names and numbers. */
export function isolationNamed(name: unknown): Isolation | undefined {
  const isolation = JAVA_ISOLATIONS.get(name) ?? name;
  CALL_DEFAULT_OPTIONS.defaultIsolation.check('defaultIsolation', isolation);
  return isolation as Isolation | undefined;
}

type CallDefaults = SettingsOf<typeof CALL_DEFAULT_OPTIONS>;

const WAIT = ['timeout', 'signal'];
const ORDER = ['fifo', 'fifoGrouping'];
const TAKE = [...WAIT, 'projections'];
const READ = [...TAKE, 'isolation', 'exclusive'];

/** What each call takes. Plain lists, as they are asked on every call. */
const OPTION_NAMES = {
  write: [...WAIT, 'lease', 'mode', 'returnPrevious'],
  change: [...WAIT, 'lease', 'upsert'],
  take: { byId: [...TAKE, 'routing'], one: [...TAKE, ...ORDER], many: [...TAKE, ...ORDER, 'max'] },
  read: { byId: [...READ, 'routing'], one: [...READ, ...ORDER], many: [...READ, ...ORDER, 'max'] },
};

/** What the calls take that lock nothing. They check it themselves. */
export const LOOK_OPTION_NAMES = {
  count: ['isolation', 'signal'],
  aggregate: ['isolation', 'signal', 'groupBy'],
  iterator: ['isolation', 'projections', 'fifo', 'signal', 'max'],
};

const MODES: readonly WriteMode[] = ['update-or-write', 'write-only', 'update-only', 'partial-update'];

/** Turns what a caller passed into what a store is asked, with every default and check. */
export class Calls {
  constructor(private readonly defaults: CallDefaults & { readonly space: { readonly closed?: AbortSignal } }) {}

  write(options: WriteOptions, transaction: Transaction | undefined): WriteCall {
    const {
      signal,
      timeout = this.defaults.defaultWriteTimeout,
      lease = this.defaults.defaultWriteLease,
      mode = 'update-or-write',
    } = checked(options, OPTION_NAMES.write);
    return {
      transaction,
      timeout: duration('timeout', timeout),
      signal: this.#signalOf(signal),
      // The default is for locks and room, and may be shorter than a grid's fail-over.
      isTimed: options.timeout !== undefined && timeout > 0,
      mode: oneOf('mode', mode, MODES),
      // Java's Long.MAX_VALUE means for ever.
      lease: duration('lease', lease) < Number.MAX_SAFE_INTEGER ? lease : Infinity,
      returnPrevious: options.returnPrevious,
    };
  }

  change(options: ChangeOptions, transaction: Transaction | undefined): WriteCall {
    const { timeout, signal, lease = 0 } = checked(options, OPTION_NAMES.change);
    return this.write({ timeout, signal, lease, mode: 'update-only' }, transaction);
  }

  /** `look` reads without locking. `single` is for a call that returns one entry, and so has a default timeout. */
  find(
    verb: 'read' | 'look' | 'take',
    single: boolean,
    options: ReadOptions & MaxOption,
    transaction: Transaction | undefined,
    byId = false,
  ): FindCall {
    if (verb !== 'look') checkOptionNames(options, OPTION_NAMES[verb][byId ? 'byId' : single ? 'one' : 'many']);
    const { signal, max = Infinity, exclusive, fifoGrouping } = options;
    signal?.throwIfAborted();
    const timeout =
      options.timeout ??
      (!single ? 0 : verb === 'take' ? this.defaults.defaultTakeTimeout : this.defaults.defaultReadTimeout);
    if ((exclusive || fifoGrouping) && !transaction) {
      throw new TransactionError(`${exclusive ? 'An exclusive read' : 'FIFO grouping'} needs a transaction`);
    }
    const access = verb === 'take' ? 'take' : this.#readAccess(verb, options, transaction);
    // An exclusive query shares out work, so it passes over what others have. Any other read would report it missing.
    const sharesOut = fifoGrouping || (exclusive && !byId);
    const waitsForLocks =
      (access === 'repeatable-read' || access === 'exclusive-read') && !sharesOut && options.timeout === undefined;
    return {
      transaction,
      timeout: duration('timeout', timeout),
      signal: this.#signalOf(signal),
      isTimed: timeout > 0,
      access,
      lockTimeout: waitsForLocks ? this.defaults.defaultWriteTimeout : 0,
      max: single ? 1 : max === Infinity ? max : wholeNumber('max', max, 0),
    };
  }

  #signalOf(given: AbortSignal | undefined): AbortSignal | undefined {
    const { closed } = this.defaults.space;
    closed?.throwIfAborted();
    return closed && given ? AbortSignal.any([given, closed]) : (closed ?? given);
  }

  #readAccess(
    verb: 'read' | 'look',
    { exclusive, fifoGrouping, isolation = this.defaults.defaultIsolation }: ReadOptions,
    transaction: Transaction | undefined,
  ): Access {
    if (verb === 'read' && (exclusive || fifoGrouping)) return 'exclusive-read';
    if (oneOf('isolation', isolation, ISOLATIONS) !== 'repeatable-read') return isolation;
    if (verb === 'look' || !transaction) return 'look';
    return transaction.isRetry ? 'exclusive-read' : isolation;
  }
}

function checked<Options extends WaitOptions>(options: Options, names: readonly string[]): Options {
  checkOptionNames(options, names).signal?.throwIfAborted();
  return options;
}
