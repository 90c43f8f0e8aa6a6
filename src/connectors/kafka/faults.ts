import { messageOf, SpaceUnitError } from '../../common/errors.js';
import { SetupError, UnavailableError } from '../../common/faults.js';

interface ClientError extends Error {
  readonly code?: string;
  /** The name of a broker's error code. */
  readonly apiId?: string;
  readonly canRetry?: boolean;
  readonly needsRejoin?: boolean;
  readonly errors?: readonly unknown[];
}

const ADVICE: readonly (readonly [RegExp, string])[] = [
  [/AUTHENTICATION|SASL/, 'Check the username, the password and the SASL mechanism'],
  [/AUTHORIZATION_FAILED/, 'The user needs Read on the topics and on the group'],
  [/CERT|^ERR_SSL|^ERR_TLS|^ERR_OSSL|^UNABLE_TO_|^TLS handshake/, "Check the TLS settings against the brokers'"],
  [/^Unknown topic|TOPIC_ID/, 'Create the topic, or correct its name'],
  [/INVALID_SESSION_TIMEOUT/, "Choose a session-timeout within the brokers' group.min.session.timeout.ms and its max"],
  [/INCONSISTENT_GROUP_PROTOCOL|INVALID_GROUP_ID/, 'Choose a group-id that no other program uses'],
  [/UNSUPPORTED_COMPRESSION/, 'Topics that are compressed with zstd need Node.js 22.15 or later'],
  [/UNSUPPORTED_API/, 'The brokers need Kafka 3.5 or later'],
];

/** The client wraps an error in several others. The innermost comes last. */
function layersOf(error: unknown): ClientError[] {
  if (!(error instanceof Error)) return [];
  const { cause, errors = [] } = error as ClientError;
  return [error, ...[cause, ...errors].flatMap(layersOf)];
}

export function hasCode(error: unknown, name: string): boolean {
  return layersOf(error).some(({ apiId }) => apiId === name);
}

/** Whether a broker has asked for patience, as while a leader or a coordinator changes. */
export function isPassing(error: unknown): boolean {
  return layersOf(error).some(({ apiId, canRetry }) => apiId && canRetry);
}

/** Whether the group has moved on, so that the member has to join again. */
export function isOutdated(error: unknown): boolean {
  return layersOf(error).some(({ needsRejoin }) => needsRejoin);
}

export function faultOf(cause: unknown, location: string): Error {
  if (cause instanceof SpaceUnitError) return cause;
  const layers = layersOf(cause);
  const marks = layers.flatMap(({ apiId, code, message }) => [apiId ?? '', String(code), message]);
  const [, advice] = ADVICE.find(([pattern]) => marks.some((mark) => pattern.test(mark))) ?? [];
  const message = `${location}: ${messageOf(layers.at(-1) ?? cause).replace(/\.$/, '')}`;
  if (advice) return new SetupError(`${message}. ${advice}`, { cause });
  const hint = message.endsWith('Connection closed')
    ? '. If that lasts, check whether the broker needs TLS or SASL'
    : '';
  return new UnavailableError(message + hint, { cause });
}
