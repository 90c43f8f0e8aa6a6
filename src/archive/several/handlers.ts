import { OptionError } from '../../common/options.js';
import type { ArchiveHandlers, ArchiveOperationHandler } from '../handler.js';
import { DatabaseArchiveOperationHandler } from '../handlers/database-handler.js';

/** Each handler with its name. In a list, a built-in one is named by its location, and any other by its place. */
export function namedHandlers(given: ArchiveHandlers, isDurable: boolean): Map<string, ArchiveOperationHandler> {
  if (typeof (given as ArchiveOperationHandler).archive === 'function')
    return new Map([['', given as ArchiveOperationHandler]]);
  const nameOf = (handler: ArchiveOperationHandler, at: number, { length }: readonly unknown[]): string => {
    if (handler instanceof DatabaseArchiveOperationHandler) return handler.location;
    // After a change of order, one handler would be taken to have what the other has stored.
    if (isDurable && length > 1) throw unnamed('on a durable space, which keeps their progress by name');
    return String(at + 1);
  };
  const named: [string, ArchiveOperationHandler][] = Array.isArray(given)
    ? given.map((handler: ArchiveOperationHandler, at, all) => [nameOf(handler, at, all), handler])
    : Object.entries(given as Record<string, ArchiveOperationHandler>);
  if (new Set(named.map(([, handler]) => handler)).size < named.length) {
    throw new OptionError('archiveHandler', 'has one handler twice');
  }
  if (new Map(named).size < named.length) throw unnamed('where two have one location');
  return new Map(named);
}

function unnamed(when: string): OptionError {
  return new OptionError('archiveHandler', `must name its handlers, as in { audit: one, lake: other }, ${when}`);
}
