import { messageOf } from '../../common/errors.js';
import { EntryRejectedError, SetupError, UnavailableError } from '../../common/faults.js';

const BUSY = 5;
const LOCKED = 6;
const NOMEM = 7;
const IOERR = 10;
const FULL = 13;
const PROTOCOL = 15;
const TOOBIG = 18;
const CONSTRAINT = 19;
const MISMATCH = 20;

/** The low byte of an extended result code is the primary one. */
function hasCode(error: unknown, ...codes: number[]): boolean {
  return codes.includes(((error as { rawCode?: number } | undefined)?.rawCode ?? 0) & 0xff);
}

export function isBusy(error: unknown): boolean {
  return hasCode(error, BUSY, LOCKED);
}

export function isEntryFault(error: unknown): error is Error {
  return hasCode(error, TOOBIG, CONSTRAINT, MISMATCH);
}

export function explainSqliteError(error: unknown, file: string): Error {
  const reason = messageOf(error);
  // A deferred constraint fails the commit, and names no row.
  if (isEntryFault(error)) return new EntryRejectedError(`SQLite refused the batch: ${reason}`, { cause: error });
  if (isBusy(error) || hasCode(error, NOMEM, IOERR, FULL, PROTOCOL)) {
    return new UnavailableError(`${file} cannot be written now: ${reason}`, { cause: error });
  }
  return new SetupError(
    `${file} cannot be written: ${reason}. Check that it is a SQLite database, and that it and its folder are writable`,
    { cause: error },
  );
}
