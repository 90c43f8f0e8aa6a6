import { messageOf } from '../../common/errors.js';
import { EntryRejectedError, SetupError, UnavailableError } from '../../common/faults.js';

const ERROR = 1;
const BUSY = 5;
const LOCKED = 6;
const NOMEM = 7;
const IOERR = 10;
const FULL = 13;
const PROTOCOL = 15;
const TOOBIG = 18;
const CONSTRAINT = 19;
const MISMATCH = 20;

/** The engine gives no code to an error that comes while rows are read, so SQLite's fixed text has to tell. */
const CODES_BY_TEXT = new Map([
  ['database is locked', BUSY],
  ['database table is locked', LOCKED],
  ['out of memory', NOMEM],
  ['disk I/O error', IOERR],
  ['database or disk is full', FULL],
  ['locking protocol', PROTOCOL],
]);

/** The low byte of an extended result code is the primary one. */
function hasCode(error: unknown, ...codes: number[]): boolean {
  const code = (error as { errcode?: number } | undefined)?.errcode ?? CODES_BY_TEXT.get(messageOf(error)) ?? 0;
  return codes.includes(code & 0xff);
}

export function isBusy(error: unknown): boolean {
  return hasCode(error, BUSY, LOCKED);
}

export function isEntryFault(error: unknown): error is Error {
  return hasCode(error, TOOBIG, CONSTRAINT, MISMATCH);
}

/**
 * SQLite gives its general code both to a fault in a statement and to a value that a function refuses, as in a CHECK, a
 * trigger or a generated column. `isSound` says whether the statement still compiles.
 */
export function blameValues(error: unknown, isSound: () => boolean): unknown {
  return hasCode(error, ERROR) && isSound() ? Object.assign(error as Error, { errcode: CONSTRAINT }) : error;
}

export function explainSqliteError(error: unknown, file: string): Error {
  const reason = messageOf(error);
  // A deferred constraint fails the commit, and names no row.
  if (isEntryFault(error)) return new EntryRejectedError(`SQLite refused the batch: ${reason}`, { cause: error });
  if (isBusy(error)) return new UnavailableError(`${file} is busy: ${reason}`, { cause: error });
  if (hasCode(error, NOMEM, IOERR, FULL, PROTOCOL))
    return new UnavailableError(`${file} is unavailable: ${reason}`, { cause: error });
  const advice = hasCode(error, ERROR)
    ? ''
    : '. Check that it is a SQLite database, and that it and its folder are writable';
  return new SetupError(`${file} refused: ${reason}${advice}`, { cause: error });
}
