import { ConsumerConfigurer } from '../events/containers/container-configurer.js';
import type { GigaSpace } from '../space/api/giga-space.js';
import { ArchivePollingContainer, type ArchiveContainerOptions } from './archive-container.js';
import type { ArchiveOperationHandler } from './handler.js';

export class ArchivePollingContainerConfigurer extends ConsumerConfigurer<
  ArchiveContainerOptions,
  ArchivePollingContainer
> {
  constructor(gigaSpace: GigaSpace) {
    super(ArchivePollingContainer, gigaSpace);
  }

  archiveHandler(handler: ArchiveOperationHandler): this {
    return this.set('archiveHandler', handler);
  }
}
