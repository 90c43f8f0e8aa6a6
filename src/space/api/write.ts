import type { Class } from '../../common/decorators.js';
import { type MaybePromise, whenReady } from '../../common/maybe-promise.js';
import { list } from '../../common/options.js';
import { typeOfEntry, acknowledge, draftOf, entryOf } from '../entries/entry-forms.js';
import { SpaceDocument } from '../entries/space-document.js';
import type { SpaceType } from '../entries/types/space-type.js';
import type { TypeRegistry } from '../entries/types/type-registry.js';
import { type WriteFailure, WriteMultipleError } from '../errors.js';
import { type Draft, learnTypes, type SpaceStore, type WriteCall, type Written } from '../stores/store.js';
import { Misses } from '../transactions/misses.js';
import type { WriteResult } from './call-options.js';

export function writeOne<T extends object>(entry: T, store: SpaceStore, types: TypeRegistry, call: WriteCall) {
  return whenReady(writeDrafts([draftFor(entry, store, types, call)], store, call), ([outcome]) => {
    if (outcome instanceof Error) throw outcome;
    return resultOf(entry, outcome!, call);
  });
}

export async function writeMany<T extends object>(
  entries: readonly T[],
  store: SpaceStore,
  types: TypeRegistry,
  call: WriteCall,
) {
  const failures: WriteFailure[] = [];
  const accepted: { entry: T; index: number }[] = [];
  const drafts: Draft[] = [];
  for (const entry of list('entries', entries)) {
    const index = accepted.length + failures.length;
    try {
      drafts.push(draftFor(entry, store, types, call));
      accepted.push({ entry, index });
    } catch (error) {
      failures.push({ index, error: error as Error });
    }
  }
  const total = accepted.length + failures.length;
  const outcomes = await writeDrafts(drafts, store, call);
  const results: WriteResult<T>[] = [];
  accepted.forEach(({ entry, index }, place) => {
    const outcome = outcomes[place]!;
    if (outcome instanceof Error) failures.push({ index, error: outcome });
    else results.push(resultOf(entry, outcome, call));
  });
  if (failures.length === 0) return results;
  throw new WriteMultipleError(
    failures.sort((a, b) => a.index - b.index),
    total,
  );
}

export function documentTypesOf(entries: readonly object[], types: TypeRegistry): SpaceType[] {
  const names = entries.flatMap((entry) => (entry instanceof SpaceDocument && entry.typeName ? entry.typeName : []));
  return [...new Set(names)].flatMap((name) => (typeof name === 'string' ? types.of(name) : []));
}

/** Another process may have declared the id of a type that this one has yet to write. */
export function learnIds(types: readonly SpaceType[], store: SpaceStore): MaybePromise<void> {
  if (types.some(({ declaredId, keyedBy }) => !declaredId && keyedBy.size === 0)) return learnTypes(store);
}

export function draftFor(entry: object, store: SpaceStore, types: TypeRegistry, { transaction }: WriteCall): Draft {
  return draftOf(entry, types.of(typeOfEntry(entry)), store.onGrid ? () => store.newId(transaction) : undefined);
}

function writeDrafts(drafts: readonly Draft[], store: SpaceStore, call: WriteCall): MaybePromise<(Written | Error)[]> {
  const earlier = call.transaction?.beforeCall?.();
  return earlier ? earlier.then(() => storeDrafts(drafts, store, call)) : storeDrafts(drafts, store, call);
}

export function storeDrafts(
  drafts: readonly Draft[],
  store: SpaceStore,
  call: WriteCall,
): MaybePromise<(Written | Error)[]> {
  const misses = Misses.of(call.transaction);
  if (!misses) return store.write(drafts, call);
  const checksMisses = drafts.some((draft) => misses.concerns(draft));
  return whenReady(store.write(drafts, { ...call, checksMisses }), (outcomes) => (misses.check(outcomes), outcomes));
}

function resultOf<T extends object>(written: T, { entry, previous }: Written, call: WriteCall): WriteResult<T> {
  acknowledge(written, entry);
  const result = { id: entry.id, version: entry.version, expiresAt: entry.expiresAt };
  if (!call.returnPrevious || !previous) return result;
  const form = written instanceof SpaceDocument ? 'document' : (written.constructor as Class);
  return { ...result, previous: entryOf(previous, form) as T };
}
