// On a grid, a space and its mirror talk through entries of the mirror's own space. None of them is needed after a
// crash: a change stays in its space until the reply has come. The number in each name is the version of the format.
import { messageOf } from '../../common/errors.js';
import { EntryRejectedError, SetupError, UnavailableError } from '../../common/faults.js';
import { isUnconfirmed, outcomeOf } from '../../events/failure-policy/fault-kind.js';
import type { SpaceTypeOptions } from '../../space/entries/types/type-options.js';
import type { ChangeBatch } from '../change-batch.js';
import type { DataChange } from '../sync-endpoint.js';

export const PRESENCE = 'spaceunit:mirror-presence:1';
export const REQUEST = 'spaceunit:mirror-request:1';
export const REPLY = 'spaceunit:mirror-reply:1';

export const PROTOCOL_TYPES: readonly SpaceTypeOptions[] = [
  { typeName: PRESENCE, idProperty: 'id', persist: false },
  { typeName: REQUEST, idProperty: 'id', persist: false, fifo: 'all' },
  { typeName: REPLY, idProperty: 'id', persist: false },
];

/** How many milliseconds past its time a batch's reply is still kept, and waited for. */
export const LATEST_REPLY = 600_000;

/** The one entry that the mirror's primary keeps renewing. */
export interface Presence {
  readonly id: 0;
  /** New for each primary, and after each lapse. */
  readonly term: string;
}

export interface MirrorBatch extends ChangeBatch {
  /** The name that the space expects its mirror to have, if it states one. */
  readonly mirrorName: string | undefined;
  /** The types that the space loads, and so expects its database to have. */
  readonly loadedTypes: readonly string[];
  /** In milliseconds. */
  readonly timeout: number;
}

/** Only the mirror of that term takes it, so that a batch which has been sent again is not stored after later ones. */
export interface Request {
  readonly id: string;
  readonly term: string;
  readonly batch: MirrorBatch;
}

export interface Reply {
  readonly id: string;
  readonly failure?: Failure;
}

interface Failure {
  readonly outcome: ReturnType<typeof outcomeOf>;
  readonly name: string;
  readonly message: string;
  readonly rejections: readonly (readonly [place: number, message: string])[];
}

export function failureOf(error: unknown, changes: readonly DataChange[]): Failure {
  const named = error instanceof EntryRejectedError && !isUnconfirmed(error) ? (error.rejections ?? []) : [];
  const rejections = named.map((one) => [changes.indexOf(one.entry as DataChange), messageOf(one.error)] as const);
  return {
    outcome: outcomeOf(error),
    name: error instanceof Error ? error.name : 'Error',
    message: messageOf(error),
    rejections: rejections.some(([place]) => place < 0) ? [] : rejections,
  };
}

/** An error that the failure policy treats as it would have the endpoint's own. */
export function errorOf({ outcome, name, message, rejections }: Failure, changes: readonly DataChange[]): Error {
  if (outcome === 'setup') return new SetupError(message);
  if (outcome === 'outage') return new UnavailableError(message);
  if (outcome !== 'rejected') return Object.assign(new Error(message), { name });
  const named = rejections.map(([place, text]) => ({ entry: changes[place]!, error: new EntryRejectedError(text) }));
  return new EntryRejectedError(message, named.length > 0 ? { rejections: named } : {});
}
