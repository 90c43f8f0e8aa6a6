import { errors, types } from 'cassandra-driver';
import { messageOf } from '../../common/errors.js';
import { SetupError, UnavailableError } from '../../common/faults.js';
import { ValueError } from '../shared/values.js';
import type { CassandraSettings } from './options.js';

const codes = types.responseErrorCodes;

const LOGIN = "Check the handler's username and password";

const REMEDIES = new Map<unknown, string>([
  [codes.badCredentials, LOGIN],
  [
    codes.unauthorized,
    'Grant the user MODIFY on the keyspace, SELECT for time buckets, and CREATE and ALTER unless its tables are complete',
  ],
  [codes.configError, "Check the handler's replication setting"],
  [codes.syntaxError, 'Add the missing columns yourself, or upgrade to Cassandra 5.0'],
  [codes.invalid, 'Check the definition of the table, the write consistency and the ttl'],
]);

// Cassandra has one code for every invalid request, so only the text tells them apart.
const ABOUT_SIZE = /too (big|large|long)|oversized|larger than|longer than|size \d+|of size/i;
const ABOUT_THE_CLOCK = /^Guardrail m(in|ax)imum_timestamp/;
const ABOUT_THE_SCHEMA =
  /does not exist|doesn't exist|unconfigured table|Undefined column|Unknown identifier|Cannot assign/i;

function hasCode(error: unknown, code: number): error is Error {
  return error instanceof errors.ResponseError && error.code === code;
}

/** What each node answered, where the driver has tried them all. */
function causesOf(error: unknown): unknown[] {
  const byHost = isDisconnected(error) ? Object.values((error.innerErrors ?? {}) as object).filter(Boolean) : [];
  return byHost.length > 0 ? byHost : [error];
}

function isInvalid(error: unknown, about: RegExp): error is Error {
  return hasCode(error, codes.invalid) && about.test(error.message);
}

/** Whether a value is too large, or is one that `fromJson`, the only function that a write calls, cannot read. */
export function isAboutValue(error: unknown): boolean {
  return isInvalid(error, ABOUT_SIZE) || hasCode(error, codes.functionFailure);
}

/** Whether the server looked at a request and will not have it, for a reason that may lie in an entry. */
export function isRefusal(error: unknown): boolean {
  return isInvalid(error, /^/) && !isStaleSchema(error) && !ABOUT_THE_CLOCK.test(error.message);
}

/** Whether a node threw while it applied a write, which a row can cause as well as a fault of the node. */
export function isWriteFailure(error: unknown): boolean {
  return causesOf(error).every((cause) => hasCode(cause, codes.serverError) || hasCode(cause, codes.writeFailure));
}

export function isWriteTimeout(error: unknown): boolean {
  return hasCode(error, codes.writeTimeout);
}

export function rejectionFor(error: unknown): ValueError {
  return new ValueError(`Cassandra says: ${messageOf(causesOf(error)[0]).slice(0, 500)}`);
}

/** Whether a keyspace, table or column has been dropped or replaced since the schema was read, or is still being made. */
export function isStaleSchema(error: unknown): boolean {
  // The driver reports a statement that it cannot prepare again as one that is not prepared.
  const isUnprepared = (cause: unknown): boolean => hasCode(cause, codes.unprepared);
  return (
    isInvalid(error, ABOUT_THE_SCHEMA) || causesOf(error).some((cause) => isUnprepared(cause) || isUnopened(cause))
  );
}

/** A node lists a new table before it has opened the table's files, and throws if it is used in between. */
function isUnopened(error: unknown): boolean {
  return hasCode(error, codes.serverError) && /Unknown (CF|keyspace)/.test(error.message);
}

export function isUnauthorized(error: unknown): boolean {
  return hasCode(error, codes.unauthorized) && remedyFor(error) !== undefined;
}

export function isDisconnected(error: unknown): error is errors.NoHostAvailableError {
  return error instanceof errors.NoHostAvailableError;
}

/** What is not known to need a person counts as an outage: either way the entries stay. */
export function explainCassandraError(error: unknown, { location }: CassandraSettings): Error {
  const causes = causesOf(error);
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
