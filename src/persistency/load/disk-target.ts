import { getOrAdd } from '../../common/collections.js';
import { keyOfId } from '../../query/ids.js';
import type { Properties } from '../../query/syntax.js';
import { type Key, valuesEqual } from '../../query/values.js';
import type { TypeRegistry } from '../../space/entries/types/type-registry.js';
import type { Draft, LocalStore, StoredEntry, Written } from '../../space/stores/store.js';
import { transact } from '../../space/transactions/transaction.js';
import type { Copies, UnstoredChange } from './copies.js';
import { LOAD_WRITE, type LoadTarget, removeAll, typeNamesOf } from './load-target.js';

/** A roll-over must not take the removal of a copy for that of its entry. */
const UNRECORDED = { timeout: 600, setting: 'the initial load', unrecorded: true };

/** What the space has of one type, and a load must not replace. */
interface Kept {
  /** Those of the application's own entries, and of changes that are not stored yet. */
  readonly ids: ReadonlySet<Key>;
  /** A row that is parked as it is would only be parked a second time. */
  readonly parked: ReadonlyMap<Key, Properties>;
}

/** A data directory loads at each start. The rows replace the copies that it has, and no other entry. */
export class DiskTarget implements LoadTarget {
  readonly #kept = new Map<string, Promise<Kept>>();
  /** Copies that stay, for a later load to replace. */
  readonly #remaining: StoredEntry[] = [];
  readonly #given = new Set<string>();
  #unstored: readonly UnstoredChange[] = [];
  #parked: readonly StoredEntry[] = [];

  constructor(
    private readonly store: LocalStore,
    private readonly types: TypeRegistry,
    private readonly copies: Copies,
    /** The types that the source says it gives. */
    private readonly declared: readonly string[] | undefined,
  ) {}

  async begin(): Promise<void> {
    const { copies } = this;
    [this.#unstored, this.#parked] = [await copies.unstored(), await copies.parked()];
    for (const typeName of [...copies.loads, ...(this.declared ?? [])]) await this.#clear(typeName);
    await copies.startSpan();
  }

  async write(drafts: readonly Draft[]): Promise<(Written | Error | undefined)[]> {
    const { copies } = this;
    const typeNames = typeNamesOf(drafts);
    const kept = new Map<string, Kept>();
    for (const typeName of typeNames) {
      kept.set(typeName, await this.#clear(typeName));
      this.#given.add(typeName);
    }
    copies.loads = [...this.#kept.keys()];
    const isWanted = drafts.map(({ type, id, properties }) => {
      const { ids, parked } = kept.get(type.name)!;
      const key = keyOfId(id);
      return !ids.has(key) && !(parked.has(key) && valuesEqual(properties, parked.get(key)));
    });
    const wanted = drafts.filter((_, place) => isWanted[place]);
    const [outcomes] = await Promise.all([
      this.store.write(wanted, LOAD_WRITE),
      copies.extendTo(typeNames.map((typeName) => ({ typeName, stamp: Infinity }))),
    ]);
    let next = 0;
    return isWanted.map((is) => (is ? outcomes[next++] : undefined));
  }

  finish(): Promise<void> {
    if (this.declared) this.copies.loads = [...new Set([...this.declared, ...this.#given])];
    return this.copies.startSpan([...this.#remaining, ...this.#parked]);
  }

  #clear(typeName: string): Promise<Kept> {
    return getOrAdd(this.#kept, typeName, () => this.#removeCopies(typeName));
  }

  async #removeCopies(typeName: string): Promise<Kept> {
    const type = this.types.of(typeName);
    const ids = new Set(this.#unstored.filter((change) => change.typeName === typeName).map(({ id }) => keyOfId(id)));
    const stale: StoredEntry[] = [];
    for (const entry of this.store.walk(type)) {
      if (entry.type !== type) continue;
      if (!this.copies.includes(entry)) ids.add(keyOfId(entry.id));
      else (ids.has(keyOfId(entry.id)) ? this.#remaining : stale).push(entry);
    }
    await removeAll(this.store, stale, (work) => transact(UNRECORDED, work));
    const parked = new Map<Key, Properties>();
    for (const entry of this.#parked) {
      if (entry.type !== type) continue;
      // A loaded row would be the newer version, and a replay would drop the application's own for it.
      if (this.copies.includes(entry)) parked.set(keyOfId(entry.id), entry.properties);
      else ids.add(keyOfId(entry.id));
    }
    return { ids, parked };
  }
}
