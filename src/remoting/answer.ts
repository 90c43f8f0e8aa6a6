import { InvalidEntryError } from '../space/errors.js';
import { RemoteAccessError } from './errors.js';
import { type Answer, labelOf, type Outcome, type Request } from './protocol.js';
import { describeThrown } from './thrown.js';

export function failure(message: string, cause?: unknown): Outcome {
  return { thrown: describeThrown(new RemoteAccessError(message, cause === undefined ? {} : { cause })) };
}

/** A result that a space cannot hold is answered with an error that says so. */
export async function sendAnswer(
  request: Request,
  outcome: Outcome,
  write: (answer: Answer) => Promise<unknown>,
): Promise<void> {
  const { id, partition, caller } = request;
  try {
    await write({ id, partition, caller, ...outcome });
  } catch (error) {
    if (!(error instanceof InvalidEntryError)) throw error;
    const message = `${labelOf(request)} has run, but its result cannot be sent: ${error.message}`;
    await write({ id, partition, caller, ...failure(message) });
  }
}
