import { withSetters } from '../common/configurer.js';
import { ContainerConfigurer } from '../events/containers/container-configurer.js';
import type { EntryIn, Given } from '../events/containers/event-types.js';
import type { GigaSpace } from '../space/api/giga-space.js';
import {
  ARCHIVE_CONTAINER_OPTIONS,
  type ArchiveContainerOptions,
  ArchivePollingContainer,
} from './archive-container.js';
import type { ArchiveHandlers } from './handler.js';

export abstract class ArchiveConfigurer extends ContainerConfigurer<ArchiveContainerOptions, ArchivePollingContainer> {
  archiveHandler<Declared>(handler: ArchiveHandlers<EntryIn<this, Declared>>): this & Given<'declared', Declared> {
    return this.give('archiveHandler', handler);
  }
}

export class ArchivePollingContainerConfigurer extends withSetters(ARCHIVE_CONTAINER_OPTIONS, ArchiveConfigurer) {
  constructor(gigaSpace: GigaSpace) {
    super(ArchivePollingContainer, gigaSpace);
  }
}
