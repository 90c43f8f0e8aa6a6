import { idIn, keyOfId, labelOf } from '../../query/ids.js';
import { equalitiesOf } from '../../query/plan.js';
import type { Properties } from '../../query/syntax.js';
import { propertiesOf, draftOf, entryOf } from '../entries/entry-forms.js';
import { instanceWith } from '../entries/graph/copy.js';
import { checkedIdIn } from '../entries/identity.js';
import { SpaceDocument } from '../entries/space-document.js';
import { EntryAlreadyInSpaceError, InvalidEntryError } from '../errors.js';
import type { Draft, EntryStore, SpaceStore, StoredEntry, WriteCall } from '../stores/store.js';
import { Misses } from '../transactions/misses.js';
import { ChangeSet } from './change-set.js';
import type { BoundTemplate } from './template.js';

/** Edits every match, and resolves to their number. */
export async function changeMatches(store: EntryStore, template: BoundTemplate, changes: ChangeSet, call: WriteCall) {
  const revision = (stored: StoredEntry): Draft => {
    Misses.of(call.transaction)?.know(stored);
    return { ...edited(entryOf(stored, 'as-written'), stored, changes), isInstance: stored.isInstance };
  };
  const change = { template: template.source, changes, lease: call.lease };
  if (call.transaction?.beforeCall) await call.transaction.beforeCall();
  return store.revise(template, revision, { ...call, change });
}

/** Like `changeMatches`, but creates the entry if nothing matches. `lease` is that of a new entry. */
export async function upsert(
  store: SpaceStore,
  template: BoundTemplate,
  changes: ChangeSet,
  call: WriteCall,
  lease: number,
): Promise<number> {
  const { type } = template;
  const id = checkedIdIn(propertiesOf(entryFixedBy(template)), type.declaredId, type.name);
  const create = (): Draft => edited(entryFixedBy(template), { type, id }, changes);
  if (call.transaction?.beforeCall) await call.transaction.beforeCall();
  const mayForward = store.onGrid && store.partitions.some(({ forwarding }) => forwarding.concerns(call.transaction));
  const draft = mayForward ? create() : undefined;
  if (!(store.onGrid && draft && store.partitionOf(draft)?.forwarding.concerns(call.transaction))) {
    return changeOrWrite(store, template, changes, call, create, lease);
  }
  // Whether anything matches is known only where it is applied, so both halves go together.
  const change = { template: template.source, changes, lease: call.lease };
  const [outcome] = await store.write([draft], { ...call, lease, mode: 'write-only', change });
  if (outcome instanceof Error) throw outcome;
  return 1;
}

export async function changeOrWrite(
  store: EntryStore,
  template: BoundTemplate,
  changes: ChangeSet,
  call: WriteCall,
  create: () => Draft,
  lease: number,
): Promise<number> {
  for (;;) {
    const count = await changeMatches(store, template, changes, call);
    if (count > 0) return count;
    const draft = create();
    const [outcome] = await store.write([draft], { ...call, lease, mode: 'write-only' });
    if (!(outcome instanceof Error)) {
      Misses.of(call.transaction)?.know(draft);
      return 1;
    }
    if (!(outcome instanceof EntryAlreadyInSpaceError)) throw outcome;
    // Either another call has just created it, or the id belongs to an entry that does not match.
    const [existing] = await store.findByIds(draft.type, [draft.id], { ...call, timeout: 0, access: 'look', max: 1 });
    if (existing && !template.test(existing.properties)) throw outcome;
  }
}

function edited(entry: object, original: Pick<Draft, 'type' | 'id'>, changes: ChangeSet): Draft {
  const { type, id } = original;
  changes.applyTo(entry);
  if (keyOfId(idIn(propertiesOf(entry), type.declaredId)) !== keyOfId(id)) {
    throw new InvalidEntryError(`The id of ${labelOf(original)} cannot be changed`);
  }
  return { ...draftOf(entry, type), version: 0 };
}

function entryFixedBy({ type, query, form }: BoundTemplate): object {
  const properties: Properties = {};
  const entry =
    typeof form === 'function'
      ? instanceWith(form.prototype as object, properties)
      : new SpaceDocument(type.name, properties);
  const { paths, values } = equalitiesOf(query.condition);
  paths.reduce((set, { text }, place) => set.set(text, values[place]), new ChangeSet()).applyTo(entry);
  return entry;
}
