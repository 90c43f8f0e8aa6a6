import { messageOf } from '../../common/errors.js';
import { GridUnavailableError, StorageError } from '../../common/faults.js';
import type { GridAddress } from './address.js';

/** The replies that a fail-over, a restart or a move of slots brings. */
const TRANSIENT =
  /^(MOVED|ASK|TRYAGAIN|CLUSTERDOWN|READONLY|LOADING|MASTERDOWN|NOSCRIPT|BUSY|UNBLOCKED)\b|Function not found|max number of clients/;
/** Those of a server with too few replicas or a failing disk, and to a write by a function that was to read only. */
const NO_WRITES = /^(NOREPLICAS|MISCONF)\b|not allowed from read-only scripts/;

function isReply(error: unknown): error is Error {
  return error instanceof Error && error.name === 'ReplyError';
}

/** Whether the call is worth repeating. */
export function isTransient(error: unknown): boolean {
  return !isReply(error) || TRANSIENT.test(error.message) || refusesWrites(error);
}

export function refusesWrites(error: unknown): boolean {
  return isReply(error) && NO_WRITES.test(error.message);
}

export function isOutOfMemory(error: unknown): boolean {
  return isReply(error) && error.message.startsWith('OOM');
}

/** The driver's errors carry their command, which may be the login, so only their text is passed on. */
export function explain(error: unknown, { label, login }: GridAddress): StorageError {
  const reason = login.password ? messageOf(error).replaceAll(login.password, '***') : messageOf(error);
  return isTransient(error)
    ? new GridUnavailableError(`The grid at ${label} is unavailable: ${reason}`)
    : new StorageError(`The grid at ${label} refused a call: ${reason}`);
}
