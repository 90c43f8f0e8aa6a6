import type { Draft, EntryStore } from '../stores/store.js';
import type { SpaceType } from '../entries/types/space-type.js';
import type { TypeRegistry } from '../entries/types/type-registry.js';

export interface LoadingSpace {
  readonly types: TypeRegistry;
  readonly isWrittenBehind: (type: SpaceType) => boolean;
  /** In a data directory: the store, with what earlier runs have left. */
  readonly restored: EntryStore | undefined;
}

/** Keeps entries that live elsewhere out of an initial load. */
export interface LoadFilter {
  readonly name: string;
  admit(drafts: readonly Draft[], space: LoadingSpace): Promise<readonly Draft[]>;
}

/** A space that has an initial load. */
export interface FilteredSpace {
  /** It does nothing once the space has begun to open. */
  filterLoad(filter: LoadFilter): void;
  hasLoadedWithout(filterName: string): boolean;
}

export function filteredSpace(space: object): FilteredSpace | undefined {
  return 'filterLoad' in space ? (space as FilteredSpace) : undefined;
}
