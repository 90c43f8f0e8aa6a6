import type { Draft, EntryStore } from '../../space/stores/store.js';
import type { SpaceType } from '../../space/entries/types/space-type.js';
import type { TypeRegistry } from '../../space/entries/types/type-registry.js';

export interface LoadingSpace {
  readonly types: TypeRegistry;
  readonly isWrittenBehind: (type: SpaceType) => boolean;
  /** In a data directory: the store, with what earlier runs have left. */
  readonly restored: EntryStore | undefined;
}

/** Keeps entries that live elsewhere now out of an initial load. */
export interface LoadFilter {
  readonly name: string;
  admit(drafts: readonly Draft[], space: LoadingSpace): Promise<readonly Draft[]>;
}
