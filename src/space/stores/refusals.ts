// The errors that every store words alike.
import { inspect } from 'node:util';
import { labelOf } from '../../query/ids.js';
import { indexName, readerOf } from '../../query/path.js';
import type { Path } from '../../query/syntax.js';
import { EntryLockedError, SpaceFullError, TransactionConflictError, UniqueConstraintError } from '../errors.js';
import type { Draft } from './store.js';

type Named = Pick<Draft, 'type' | 'id'>;

export function uniqueViolation(
  entry: Pick<Draft, 'type' | 'id' | 'properties'>,
  rival: Draft,
  paths: readonly Path[],
) {
  const names = indexName(paths);
  const shown = paths.map((path) => inspect(readerOf(path)(entry.properties), { maxStringLength: 100 })).join(', ');
  return new UniqueConstraintError(`${labelOf(entry)} has the same ${names} as ${labelOf(rival)}: ${shown}`);
}

export function entryLocked(entry: Named, waited: number): Error {
  return new EntryLockedError(`${labelOf(entry)} is held by a transaction${after(waited)}`);
}

export function spaceFull(spaceName: string, entry: Named, waited: number, reason: string | undefined): Error {
  const message = `The space "${spaceName}" has no room for ${labelOf(entry)}${after(waited)}: ${reason}`;
  return Object.assign(new SpaceFullError(message), { isPassing: waited > 0 });
}

export function deadlockOver(entry: Named): Error {
  return new TransactionConflictError(`The transaction was rolled back to end a deadlock over ${labelOf(entry)}`);
}

function after(waited: number): string {
  return waited > 0 ? ` after waiting ${waited} ms` : '';
}
