import { duration, oneOf, OptionError, wholeNumber } from '../common/options.js';
import type { EntryId } from './entry-metadata.js';
import { TransactionError } from './errors.js';
import type { Access, FindCall, Isolation, WriteCall, WriteMode } from './store.js';
import type { Transaction } from './transaction.js';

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

export interface CallDefaults {
  /** How long `read` and `readById` wait for a match, in milliseconds. 0 by default. */
  readonly defaultReadTimeout?: number;
  /** How long `take` and `takeById` wait for a match, in milliseconds. 0 by default. */
  readonly defaultTakeTimeout?: number;
  /** How long a write waits for room, or for an entry that a transaction holds, in milliseconds. 10,000 by default. */
  readonly defaultWriteTimeout?: number;
  /** In milliseconds. For ever by default. */
  readonly defaultWriteLease?: number;
  readonly defaultIsolation?: Isolation;
}

const OPTION_NAMES: ReadonlySet<string> = new Set<keyof (ReadOptions & WriteOptions & MaxOption) | 'groupBy'>([
  'timeout',
  'signal',
  'max',
  'lease',
  'mode',
  'returnPrevious',
  'projections',
  'fifo',
  'fifoGrouping',
  'isolation',
  'exclusive',
  'groupBy',
]);
const ISOLATIONS: readonly Isolation[] = ['repeatable-read', 'read-committed', 'dirty-read'];
const MODES: readonly WriteMode[] = ['update-or-write', 'write-only', 'update-only', 'partial-update'];

/** Turns what a caller passed into what a store is asked, with every default and check. */
export class Calls {
  readonly #readTimeout: number;
  readonly #takeTimeout: number;
  readonly #writeTimeout: number;
  readonly #lease: number;
  readonly #isolation: Isolation;

  constructor(defaults: CallDefaults) {
    this.#readTimeout = duration('defaultReadTimeout', defaults.defaultReadTimeout ?? 0);
    this.#takeTimeout = duration('defaultTakeTimeout', defaults.defaultTakeTimeout ?? 0);
    this.#writeTimeout = duration('defaultWriteTimeout', defaults.defaultWriteTimeout ?? 10_000);
    this.#lease = duration('defaultWriteLease', defaults.defaultWriteLease ?? Infinity);
    this.#isolation = oneOf('defaultIsolation', defaults.defaultIsolation ?? 'repeatable-read', ISOLATIONS);
  }

  write(options: WriteOptions, transaction: Transaction | undefined): WriteCall {
    const { signal, timeout = this.#writeTimeout, lease = this.#lease, mode = 'update-or-write' } = checked(options);
    return {
      transaction,
      timeout: duration('timeout', timeout),
      signal,
      mode: oneOf('mode', mode, MODES),
      lease: duration('lease', lease),
      returnPrevious: options.returnPrevious,
    };
  }

  /** `look` reads without locking. `single` is for a call that returns one entry, and so has a default timeout. */
  find(
    verb: 'read' | 'look' | 'take',
    single: boolean,
    options: ReadOptions & MaxOption,
    transaction: Transaction | undefined,
  ): FindCall {
    const { signal, max = Infinity, exclusive, fifoGrouping } = checked(options);
    const timeout = options.timeout ?? (!single ? 0 : verb === 'take' ? this.#takeTimeout : this.#readTimeout);
    if ((exclusive || fifoGrouping) && !transaction) {
      throw new TransactionError(`${exclusive ? 'An exclusive read' : 'FIFO grouping'} needs a transaction`);
    }
    return {
      transaction,
      timeout: duration('timeout', timeout),
      signal,
      access: verb === 'take' ? 'take' : this.#readAccess(verb, options),
      max: single ? 1 : max === Infinity ? max : wholeNumber('max', max, 0),
    };
  }

  #readAccess(verb: 'read' | 'look', { exclusive, fifoGrouping, isolation = this.#isolation }: ReadOptions): Access {
    if (verb === 'read' && (exclusive || fifoGrouping)) return 'exclusive-read';
    return oneOf('isolation', isolation, ISOLATIONS) === 'repeatable-read' && verb === 'look' ? 'look' : isolation;
  }
}

function checked<Options extends WaitOptions>(options: Options): Options {
  // The original takes a timeout or a lease in this place, which would be passed over in silence.
  if (typeof options !== 'object' || options === null) {
    throw new OptionError('options', `must be an object, such as { timeout: 1000 }, not ${String(options)}`);
  }
  // A take with { limit: 1 } must not take everything.
  for (const name in options) {
    if (!OPTION_NAMES.has(name))
      throw new OptionError(name, `is no option. There are ${[...OPTION_NAMES].join(', ')}.`);
  }
  options.signal?.throwIfAborted();
  return options;
}
