import { SpaceUnitError } from './errors.js';

export interface Rejection {
  readonly entry: object;
  readonly error: Error;
}

/** The data is at fault: sending the same entry again will fail again. */
export class EntryRejectedError extends SpaceUnitError {
  /** The entries at fault. Listing them states that every other entry of the batch was handled. */
  readonly rejections: readonly Rejection[] | undefined;

  constructor(message = 'The entry was rejected', options: ErrorOptions & { rejections?: readonly Rejection[] } = {}) {
    super(message, options);
    this.rejections = options.rejections;
  }
}

/**
 * The errors in a built-in handler's `rejections`, until a container finds that it called that handler itself. Code in
 * between may have had more to do with the other entries, such as handing them to a second handler.
 */
export const unconfirmedRejections = new WeakSet<Error>();

/** The target is down, slow or overloaded. The entries stay in the space and are tried again. */
export class UnavailableError extends SpaceUnitError {}

/** The target needs a person, and the message says what to fix. The entries stay in the space meanwhile. */
export class SetupError extends SpaceUnitError {}

/** The data directory cannot be opened or written. What was being written has been undone. */
export class StorageError extends SpaceUnitError {}

/** The grid did not answer, or no replica confirmed, for as long as the call would try. A write may have been applied. */
export class GridUnavailableError extends StorageError {}
