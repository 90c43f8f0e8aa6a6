// What a caller gets for the entries that a store has found or written.
import type { Class } from '../../common/decorators.js';
import type { WriteOptions, WriteResult } from './call-options.js';
import { acknowledge, entryOf, type Form } from '../entries/entry-forms.js';
import { projectionOf } from '../entries/graph/projection.js';
import { SpaceDocument } from '../entries/space-document.js';
import type { StoredEntry, Written } from '../stores/store.js';

export function copierOf(form: Form, projections: readonly string[] | undefined): (stored: StoredEntry) => object {
  const projection = projections?.length ? projectionOf(projections) : undefined;
  return (stored) => entryOf(stored, form, projection);
}

export function resultOf<T extends object>(
  written: T,
  { entry, previous }: Written,
  options: WriteOptions,
): WriteResult<T> {
  acknowledge(written, entry);
  const result = { id: entry.id, version: entry.version, expiresAt: entry.expiresAt };
  if (!options.returnPrevious || !previous) return result;
  const form = written instanceof SpaceDocument ? 'document' : (written.constructor as Class);
  return { ...result, previous: entryOf(previous, form) as T };
}
