import { AsyncLocalStorage } from 'node:async_hooks';
import { getOrAdd } from '../../common/collections.js';
import type { Class } from '../../common/decorators.js';
import { idIn, keyOfId } from '../../query/ids.js';
import { propertiesOf, typeOfEntry } from '../entries/entry-forms.js';
import { checkedId } from '../entries/identity.js';
import type { SpaceType } from '../entries/types/space-type.js';
import type { TypeRegistry } from '../entries/types/type-registry.js';
import type { StoredEntry } from '../stores/store.js';
import { currentTransaction, outsideTransaction, type Transaction } from '../transactions/transaction.js';
import type { Space } from './space.js';
import { bind } from './template.js';

/** The entries that a call is about. One that `reads` changes none of them, and one that `looks` also locks none. */
export type Reach = { readonly reads?: boolean } & (
  | { readonly template: unknown; readonly looks?: boolean }
  | { readonly entries: readonly object[] }
  | { readonly type: Class | string; readonly ids: readonly unknown[] }
);

const ambient = new AsyncLocalStorage<Hold>();

/**
 * A container's transaction, as a listener that runs outside it meets it. The listener's calls commit by themselves,
 * but for those that reach what the transaction holds: they would wait for it for ever, so they join it.
 */
export class Hold {
  /** Whether the listener has written, taken or changed outside any transaction. */
  hasActedAlone = false;
  /** The types of which it may hold more than the claimed entries. */
  readonly #joined = new Set<SpaceType>();
  #ids: Map<string, Set<unknown>> | undefined;

  constructor(
    readonly transaction: Transaction,
    private readonly space: Space,
    private readonly claimed: readonly StoredEntry[],
  ) {}

  /** That of the listener in which the caller runs, if it is on this space. */
  static on(space: Space): Hold | undefined {
    const hold = ambient.getStore();
    if (!hold || hold.transaction.committed || hold.space.origin !== space.origin) return undefined;
    // A container that a listener has started inherits its context.
    const current = currentTransaction();
    return current?.terms.host && current !== hold.transaction ? undefined : hold;
  }

  run<T>(listener: () => T): T {
    return ambient.run(this, () => outsideTransaction(listener));
  }

  /** Notes that the transaction writes or takes these entries. */
  add(entries: readonly object[]): void {
    for (const entry of entries) this.#joined.add(this.space.types.of(typeOfEntry(entry)));
  }

  /** Whether a call has to join the transaction. */
  admits(reach: Reach): boolean {
    const current = currentTransaction();
    try {
      const types = typesOf(reach, this.space.types);
      const joined = [...this.#joined];
      const isJoined = (type: SpaceType) => joined.some((one) => one.isA(type) || type.isA(one));
      if (current !== this.transaction && !types.some(isJoined) && !this.#isClaimed(reach)) {
        if (!current && !reach.reads && !('looks' in reach)) this.hasActedAlone = true;
        return false;
      }
      if (!('looks' in reach)) for (const type of types) this.#joined.add(type);
    } catch {
      // The call itself reports a bad template, entry or id.
      return false;
    }
    // The listener's own transaction cannot undo this call, so both stand or fall together.
    if (current && current !== this.transaction) current.takesWith(this.transaction);
    return true;
  }

  #isClaimed(reach: Reach): boolean {
    const { types } = this.space;
    if ('template' in reach) {
      const { type, test } = bind(reach.template, types);
      return this.claimed.some((entry) => entry.type.isA(type) && test(entry.properties));
    }
    if ('entries' in reach) {
      return reach.entries.some((entry) => {
        const type = types.of(typeOfEntry(entry));
        return this.#idsOf(type)?.has(keyOfId(idIn(propertiesOf(entry), type.declaredId)));
      });
    }
    const wanted = types.of(reach.type);
    const keys = reach.ids.map((id) => keyOfId(checkedId(id, wanted.declaredId, wanted.name)));
    return this.claimed.some(({ type, id }) => type.isA(wanted) && keys.includes(keyOfId(id)));
  }

  #idsOf(wanted: SpaceType): Set<unknown> | undefined {
    if (!this.#ids) {
      this.#ids = new Map();
      for (const { type, id } of this.claimed) getOrAdd(this.#ids, type.name, () => new Set()).add(keyOfId(id));
    }
    return this.#ids.get(wanted.name);
  }
}

function typesOf(reach: Reach, types: TypeRegistry): SpaceType[] {
  if ('template' in reach) return [bind(reach.template, types).type];
  if ('type' in reach) return [types.of(reach.type)];
  return [...new Set(reach.entries.map((entry) => types.of(typeOfEntry(entry))))];
}
