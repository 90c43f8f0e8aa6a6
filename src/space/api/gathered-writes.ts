import type { SpaceType } from '../entries/types/space-type.js';
import type { TypeRegistry } from '../entries/types/type-registry.js';
import { acknowledge } from '../entries/entry-forms.js';
import type { Draft, GridStore, WriteCall } from '../stores/store.js';
import { documentTypesOf, draftFor, learnIds, storeDrafts } from './write.js';

interface Gathered {
  readonly draft: Draft;
  readonly position: number;
}

/**
 * Puts off the writes of a transaction, so that they take one round trip together. Any other call of the transaction
 * sends them first, and so finds the space as if each had been written at once.
 */
export class GatheredWrites {
  /** The first error, and the `position` with which its entry was added. */
  failure: { readonly error: unknown; readonly position: number } | undefined;

  readonly #gathered = new Map<object, Gathered>();
  readonly #types = new Set<SpaceType>();
  #sending: Promise<void> | undefined;

  constructor(
    private readonly store: GridStore,
    private readonly types: TypeRegistry,
    private readonly call: WriteCall,
  ) {
    call.transaction!.beforeCall = () => this.send();
  }

  /** Copies the entries at once. */
  async add(entries: readonly object[], position: number): Promise<void> {
    const { store, types, call } = this;
    const fresh = documentTypesOf(entries, types).filter((type) => !this.#types.has(type));
    for (const type of fresh) this.#types.add(type);
    await learnIds(fresh, store);
    for (const entry of entries) {
      // It has yet to learn its new version and any generated id.
      if (this.#gathered.has(entry)) await this.send();
      const draft = draftFor(entry, store, types, call);
      if (draft.readUnder === undefined) {
        this.#gathered.set(entry, { draft, position });
        continue;
      }
      // Its write takes a read, which would wait for the very batch that it is in.
      await this.send();
      await this.#write([[entry, { draft, position }]]);
    }
  }

  /** Never rejects, as whoever waits for it is not at fault. */
  send(): Promise<void> | undefined {
    if (this.#gathered.size === 0) return this.#sending;
    const batch = [...this.#gathered];
    this.#gathered.clear();
    return (this.#sending = Promise.resolve(this.#sending).then(() => this.#write(batch)));
  }

  async #write(batch: readonly (readonly [object, Gathered])[]): Promise<void> {
    const drafts = batch.map(([, { draft }]) => draft);
    try {
      const outcomes = await storeDrafts(drafts, this.store, this.call);
      batch.forEach(([entry, { position }], place) => {
        const outcome = outcomes[place]!;
        if (outcome instanceof Error) this.failure ??= { error: outcome, position };
        else acknowledge(entry, outcome.entry);
      });
    } catch (error) {
      this.failure ??= { error, position: batch[0]![1].position };
    }
  }
}
