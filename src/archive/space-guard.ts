import type { Space } from '../space/api/space.js';
import type { SpaceType } from '../space/entries/types/space-type.js';
import type { ArchiveOperationHandler } from './handler.js';

/** Lets a space refuse an archive container, by throwing, before that takes anything. */
export const archiveGuards = new WeakMap<
  Space,
  (container: string, type: SpaceType, handler: ArchiveOperationHandler) => void
>();
