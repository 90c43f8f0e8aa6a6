import { messageOf } from '../../common/errors.js';
import { GridUnavailableError, StorageError } from '../../common/faults.js';
import type { GridAddress } from './address.js';

/** The replies that a fail-over, a restart or a move of slots brings. */
const TRANSIENT =
  /^(MOVED|ASK|TRYAGAIN|CLUSTERDOWN|READONLY|LOADING|MASTERDOWN|NOREPLICAS|BUSY|UNBLOCKED)\b|Function not found|max number of clients/;

/** Whether the call is worth repeating on a new connection. */
export function isTransient(error: unknown): boolean {
  return !(error instanceof Error && error.name === 'ReplyError') || TRANSIENT.test(error.message);
}

/** The driver's errors carry their command, which may be the login, so only their text is passed on. */
export function explain(error: unknown, { label, login }: GridAddress): StorageError {
  const reason = login.password ? messageOf(error).replaceAll(login.password, '***') : messageOf(error);
  return isTransient(error)
    ? new GridUnavailableError(`The grid at ${label} is unavailable: ${reason}`)
    : new StorageError(`The grid at ${label} refused a call: ${reason}`);
}
