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
export const IMMUTABLE_FIELD = 66;
const BAD_VALUE = 2;
const UNAUTHORIZED = 13;
const ILLEGAL_OPERATION = 20;

/**
 * Every index, validator and limit has codes of its own, so an error for one document counts as that document's fault.
 * The exceptions are the states of the server, which a router or a late failure also reports for each document.
 * The numbers are those of the server's error_codes.yml.
 */
const SERVER_STATES = new Set(
  Object.values({
    internal: [1, 8, 96, 301],
    network: [6, 7, 89, 141, 145, 202, 230, 317, 384, 9001],
    noPrimary: [71, 74, 133, 134, 189, 216, 10_107, 11_602, 13_435, 13_436],
    shutdown: [90, 91, 333, 11_600],
    interrupted: [24, 46, 50, 64, 175, 237, 262, 279, 281, 282, 290, 355, 407, 11_601],
    conflict: [26, 112, 117, 215, 225, 239, 246, 250, 251, 267, 272, 314, 358, 363, 12_586, 12_587],
    routing: [63, 70, 77, 82, 83, 150, 203, 227, 249, 319, 338, 342, 343, 406, 412, 414, 13_388],
    overload: [146, 208, 261, 264, 365, 402, 433, 449, 450, 462, 12_501, 14_031],
    writesBarred: [ILLEGAL_OPERATION, 115, 371, 391],
  }).flat(),
);

const LOGIN = 'Check the user name, the password and authSource in the uri';
const WRITE_CONCERN = 'Check that the servers can meet the write concern';

const REMEDIES = new Map<unknown, string>([
  [BAD_VALUE, WRITE_CONCERN],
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

function blamesDocument({ code }: WriteError): boolean {
  return code === BAD_VALUE || !(SERVER_STATES.has(code) || REMEDIES.has(code));
}

/** Whether a router may have refused an update only because it changes the shard key. */
export function mayNeedTransaction(error: WriteError): boolean {
  return error.code === ILLEGAL_OPERATION || blamesDocument(error);
}

/** The failure of a command that had one statement. It throws any other, and one that the driver may retry. */
export function writeErrorOf(error: unknown): WriteError {
  if (!(error instanceof MongoServerError) || error.errorLabels.length > 0) throw error;
  return { index: 0, code: Number(error.code), errmsg: error.message, errInfo: error.errInfo };
}

/** Why the server refused one document. It throws an error that is not that document's fault. */
export function reasonOf(error: WriteError): string {
  if (!blamesDocument(error)) throw new MongoServerError({ ...error });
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
