import { draftOf } from '../../space/entry-forms.js';
import { SpaceDocument } from '../../space/space-document.js';
import { AS_COMMITTED, type Draft, type SpaceStore, type Written } from '../../space/store.js';
import { bind } from '../../space/template.js';
import { transact, type Transaction } from '../../space/transaction.js';
import type { SpaceType } from '../../space/types/space-type.js';
import type { TypeRegistry } from '../../space/types/type-registry.js';

/** The number in the name is the version of the format. */
const MARKER = { typeName: 'spaceunit:load:1', idProperty: 'id', persist: false } as const;

/** What a durable partition knows of its load. */
interface Marker {
  readonly finished: boolean;
  /** The types that it has begun to write. */
  readonly typeNames: readonly string[];
  /** Every entry that it wrote has a later stamp. */
  readonly since?: number;
}

const FENCED = { timeout: 600, setting: 'the initial load', primaryOnly: true };
const REMOVALS_AT_ONCE = 5000;

/** Where a load writes. In a durable space it keeps a marker entry, by which a load cut short is undone and redone. */
export class LoadTarget {
  readonly #type: SpaceType | undefined;
  #marker: Marker = { finished: false, typeNames: [] };
  #saving: Promise<unknown> = Promise.resolve();
  #turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly store: SpaceStore,
    private readonly types: TypeRegistry,
    private readonly place: { readonly partition: number; readonly durable: boolean; readonly shared: boolean },
  ) {
    this.#type = place.durable ? types.declare(MARKER) : undefined;
  }

  async isFinished(): Promise<boolean> {
    if (!this.#type) return false;
    const [stored] = await this.store.findByIds(this.#type, [this.place.partition], AS_COMMITTED);
    if (stored) this.#marker = { since: stored.stamp, ...(stored.properties as unknown as Marker) };
    return this.#marker.finished;
  }

  /** Removes what an earlier load left, as its rows may have changed since. Call `isFinished` first. */
  async begin(): Promise<void> {
    if (!this.#type) return;
    const { typeNames, since = Infinity } = this.#marker;
    for (const name of typeNames) {
      const selection = bind(name, this.types);
      const stale = (await this.store.find(selection, AS_COMMITTED)).filter(({ stamp }) => stamp > since);
      for (let from = 0; from < stale.length; from += REMOVALS_AT_ONCE) {
        const ids = stale.slice(from, from + REMOVALS_AT_ONCE).map(({ id }) => id);
        await this.#asPrimary(async (transaction) =>
          this.store.findByIds(selection.type, ids, { ...AS_COMMITTED, transaction, access: 'take' }),
        );
      }
    }
    const { entry } = await this.#save({ finished: false, typeNames: [] });
    this.#marker = { ...this.#marker, since: entry.stamp };
  }

  /** An entry that is there already stays as it is. */
  async write(drafts: readonly Draft[], types: Iterable<SpaceType>): Promise<(Written | Error)[]> {
    if (this.#type) {
      const { typeNames } = this.#marker;
      const fresh = [...types].map(({ name }) => name).filter((name) => !typeNames.includes(name));
      if (fresh.length > 0) void this.#save({ ...this.#marker, typeNames: [...typeNames, ...fresh] }).catch(() => {});
      await this.#saving;
    }
    return this.#write(drafts, 'write-only');
  }

  async finish(): Promise<void> {
    if (this.#type) await this.#save({ ...this.#marker, finished: true });
  }

  #save(marker: Marker): Promise<Written> {
    this.#marker = marker;
    // As a routing value, the number of a partition leads to that partition.
    const document = new SpaceDocument(MARKER.typeName, { ...marker, id: this.place.partition });
    const saved = this.#saving.then(async () => {
      const [outcome] = await this.#write([{ ...draftOf(document, this.#type!), version: 0 }], 'update-or-write');
      if (outcome instanceof Error) throw outcome;
      return outcome!;
    });
    return (this.#saving = saved);
  }

  #write(drafts: readonly Draft[], mode: 'write-only' | 'update-or-write'): Promise<(Written | Error)[]> {
    // Nothing consumes during a load, so no wait would bring room.
    const terms = { mode, lease: Infinity, timeout: 0 };
    return this.#asPrimary(async (transaction) => this.store.write(drafts, { ...terms, transaction }));
  }

  /** A transaction keeps a deposed primary from writing into its successor's partition. One runs at a time. */
  #asPrimary<T>(work: (transaction: Transaction | undefined) => Promise<T>): Promise<T> {
    if (!this.place.shared) return work(undefined);
    const done = this.#turn.then(() => transact(FENCED, work));
    this.#turn = done.catch(() => {});
    return done;
  }
}
