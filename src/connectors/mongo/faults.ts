import { unescape } from 'node:querystring';
import { MongoAPIError, MongoNotConnectedError, MongoServerError } from 'mongodb';
import { messageOf } from '../../common/errors.js';
import { SetupError, UnavailableError } from '../../common/faults.js';
import type { MongoSettings } from './options.js';

export interface WriteError {
  readonly index: number;
  readonly code: number;
  readonly errmsg: string;
  readonly errInfo?: { details?: unknown };
}

export const DUPLICATE_KEY = 11_000;
const UNAUTHORIZED = 13;

/** The codes that blame one document: its values, names, depth, size or keys, or a validator's verdict on it. */
const ENTRY_FAULTS = new Set([
  2, 14, 15, 22, 52, 53, 55, 56, 57, 61, 66, 121, 171, 10_334, 11_000, 16_755, 16_766, 17_280, 17_419,
]);

const LOGIN = 'Check the user name, the password and authSource in the uri';
const WRITE_CONCERN = 'Check that the servers can meet the write concern';

const REMEDIES = new Map<unknown, string>([
  [2, WRITE_CONCERN],
  [UNAUTHORIZED, 'Log in, through the uri, as a user with the readWrite role on this database'],
  [18, LOGIN],
  [73, 'Choose another name for the database or the type'],
  [79, WRITE_CONCERN],
  [100, WRITE_CONCERN],
  [166, 'A view has the name of the type: replace it with a collection'],
  [334, LOGIN],
  [8000, LOGIN],
  [13_297, 'Spell the name of the database in the case that it already has'],
]);

export function isUnauthorized(error: unknown): boolean {
  return error instanceof MongoServerError && error.code === UNAUTHORIZED;
}

/** Why the server refused one document. It throws an error that is not that document's fault. */
export function reasonOf(error: WriteError): string {
  if (!ENTRY_FAULTS.has(error.code)) throw new MongoServerError({ ...error });
  const details = error.errInfo?.details ? ` ${JSON.stringify(error.errInfo.details).slice(0, 500)}` : '';
  return (error.errmsg.slice(0, 500) || `error ${error.code}`) + details;
}

/** What is not known to need a person counts as an outage: either way the entries stay. */
export function explainMongoError(error: unknown, { client, location }: MongoSettings): Error {
  const reason = messageOf(error).replace(/\.$/, '');
  if (error instanceof MongoServerError) {
    const remedy = REMEDIES.get(error.code);
    if (remedy) return new SetupError(`${location} refused: ${reason}. ${remedy}`, { cause: error });
  } else if (isMisconfiguration(error)) {
    // These may quote the connection string, so they are not kept as the cause.
    const password = typeof client === 'string' ? /^[^/]*\/\/[^:@]*:([^@]+)@/.exec(client)?.[1] : undefined;
    const safe = password ? reason.replaceAll(password, '***').replaceAll(unescape(password), '***') : reason;
    return new SetupError(`${location} cannot be used: ${safe}. Check the uri`);
  }
  return new UnavailableError(`${location} is unavailable: ${reason}`, { cause: error });
}

function isMisconfiguration(error: unknown): boolean {
  if (error instanceof MongoAPIError) return !(error instanceof MongoNotConnectedError || /Closed/.test(error.name));
  // The parser of connection strings has a MongoParseError of its own. A path means a TLS file that cannot be read.
  return error instanceof Error && (['MongoParseError', 'TypeError'].includes(error.name) || 'path' in error);
}
