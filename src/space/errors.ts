import { SpaceUnitError } from '../common/errors.js';

export { GridUnavailableError, StorageError } from '../common/faults.js';

/** The space cannot hold this entry: it has no usable id, or a value that cannot be copied. */
export class InvalidEntryError extends SpaceUnitError {}

/** A `write-only` write met an entry with its id. */
export class EntryAlreadyInSpaceError extends SpaceUnitError {}

/** An update met no entry with its id. */
export class EntryNotInSpaceError extends SpaceUnitError {}

/** The entry has changed since the version being written was read. */
export class OptimisticLockError extends SpaceUnitError {}

/** Another entry has the same value in a unique index. */
export class UniqueConstraintError extends SpaceUnitError {}

/** A transaction held the entry for as long as the call would wait. */
export class EntryLockedError extends SpaceUnitError {}

/** The space had no room for as long as the write would wait. */
export class SpaceFullError extends SpaceUnitError {
  /** @internal Whether it is worth trying again, as it is not for an entry that could never fit. */
  isPassing = false;
}

/** A transaction was needed and there was none, or it has been rolled back. */
export class TransactionError extends SpaceUnitError {}

/** A transaction outlived its timeout and was rolled back. */
export class TransactionTimeoutError extends TransactionError {}

/**
 * A transaction was rolled back as it could not go on beside another: they waited for each other, or it would have
 * overwritten an entry that it had found missing. Containers and `TransactionManager.execute` run the work again.
 */
export class TransactionConflictError extends TransactionError {}

export interface WriteFailure {
  /** The entry's place in the batch, from 0. */
  readonly index: number;
  readonly error: Error;
}

/** Some entries of a batch were refused. All the others were written. */
export class WriteMultipleError extends SpaceUnitError {
  constructor(
    readonly failures: readonly WriteFailure[],
    total: number,
  ) {
    const first = failures[0];
    super(`${failures.length} of ${total} entries were not written. Entry ${first?.index}: ${first?.error.message}`, {
      cause: first?.error,
    });
  }
}
