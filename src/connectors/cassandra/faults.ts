import { errors, types } from 'cassandra-driver';
import { messageOf } from '../../common/errors.js';
import { SetupError, UnavailableError } from '../../common/faults.js';
import type { CassandraSettings } from './options.js';

const codes = types.responseErrorCodes;

const LOGIN = "Check the handler's username and password";

const REMEDIES = new Map<unknown, string>([
  [codes.badCredentials, LOGIN],
  [codes.unauthorized, 'Grant the user MODIFY on the keyspace, and CREATE and ALTER unless its tables are complete'],
  [codes.configError, "Check the handler's replication setting"],
  [codes.syntaxError, 'Add the missing columns yourself, or upgrade to Cassandra 5.0'],
  [codes.invalid, 'Check the definition of the table, and the write consistency'],
]);

// Cassandra has one code for every invalid request, so only the text tells them apart.
const ABOUT_THE_ROW = /too (big|large|long)|oversized|larger than|longer than|size \d+|of size|Key may not be empty/i;
const ABOUT_THE_SCHEMA =
  /does not exist|doesn't exist|unconfigured table|Undefined column|Unknown identifier|Cannot assign/i;

function isInvalid(error: unknown, about: RegExp): error is Error {
  return error instanceof errors.ResponseError && error.code === codes.invalid && about.test(error.message);
}

export function isEntryFault(error: unknown): error is Error {
  return isInvalid(error, ABOUT_THE_ROW);
}

/** Whether a keyspace, table or column has been dropped or replaced since the schema was read. */
export function isStaleSchema(error: unknown): boolean {
  return isInvalid(error, ABOUT_THE_SCHEMA);
}

export function isUnauthorized(error: unknown): boolean {
  return error instanceof errors.ResponseError && error.code === codes.unauthorized && remedyFor(error) !== undefined;
}

export function isDisconnected(error: unknown): error is errors.NoHostAvailableError {
  return error instanceof errors.NoHostAvailableError;
}

/** What is not known to need a person counts as an outage: either way the entries stay. */
export function explainCassandraError(error: unknown, { location }: CassandraSettings): Error {
  const byHost = isDisconnected(error) ? Object.values((error.innerErrors ?? {}) as object).filter(Boolean) : [];
  const causes: unknown[] = byHost.length > 0 ? byHost : [error];
  for (const cause of causes) {
    const remedy = remedyFor(cause);
    if (remedy) return new SetupError(`${location} cannot be used: ${reasonOf(cause)}. ${remedy}`, { cause: error });
  }
  return new UnavailableError(`${location} is unavailable: ${reasonOf(causes[0])}`, { cause: error });
}

function remedyFor(error: unknown): string | undefined {
  // A login also fails while the nodes that hold the roles are down.
  if (/Unable to perform auth(entication|orization)/.test(messageOf(error))) return undefined;
  if (error instanceof errors.AuthenticationError) return LOGIN;
  if (error instanceof errors.ArgumentError) return "Check the handler's hosts and local data centre";
  if (error instanceof errors.ResponseError) return isStaleSchema(error) ? undefined : REMEDIES.get(error.code);
  const code = String((error as { code?: unknown } | undefined)?.code);
  return /CERT|^ERR_SSL|^UNABLE_TO_/.test(code) ? "Check the handler's TLS settings against the server's" : undefined;
}

function reasonOf(error: unknown): string {
  return messageOf(error).replace(/\.$/, '');
}
