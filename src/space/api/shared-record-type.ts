import type { SpaceTypeOptions } from '../entries/types/type-options.js';

/** Small records that a feature keeps in a space about its entries. The number in the name is the version of the format. */
export const SHARED_RECORD = {
  typeName: 'spaceunit:note:1',
  idProperty: 'id',
  optimisticLock: true,
  persist: false,
} as const satisfies SpaceTypeOptions;
