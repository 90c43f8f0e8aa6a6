import type { Space } from '../space/space.js';
import type { SpaceType } from '../space/types/space-type.js';
import type { ArchiveOperationHandler } from './handler.js';

/** Lets a space refuse an archive container, by throwing, before that takes anything. */
export const archiveGuards = new WeakMap<
  Space,
  (container: string, type: SpaceType, handler: ArchiveOperationHandler) => void
>();
