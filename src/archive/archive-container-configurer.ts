import { withSetters } from '../common/configurer.js';
import { ContainerConfigurer } from '../events/containers/container-configurer.js';
import type { GigaSpace } from '../space/api/giga-space.js';
import {
  ARCHIVE_CONTAINER_OPTIONS,
  type ArchiveContainerOptions,
  ArchivePollingContainer,
} from './archive-container.js';

export class ArchivePollingContainerConfigurer extends withSetters(
  ARCHIVE_CONTAINER_OPTIONS,
  ContainerConfigurer<ArchiveContainerOptions, ArchivePollingContainer>,
) {
  constructor(gigaSpace: GigaSpace) {
    super(ArchivePollingContainer, gigaSpace);
  }
}
