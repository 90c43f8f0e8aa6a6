import { SpaceType } from '../entries/types/space-type.js';
import { Space } from './space.js';

/** Lets a space refuse an archive container, by throwing, before that takes anything. `archive` is its location, if known. */
export const archiveGuards = new WeakMap<
  Space,
  (container: string, type: SpaceType, archive: string | undefined) => void
>();
