import {
  ARCHIVE_CONTAINER_OPTIONS,
  type ArchiveContainerOptions,
  ArchivePollingContainer,
} from '../../archive/archive-container.js';
import { builtInElement } from '../built-in-element.js';
import { CONTAINER_CHILDREN, containerBuiltIn, THREAD_TUNING } from '../os-events/container.js';

export const archiveContainer = containerBuiltIn({
  className: 'org.openspaces.archive.ArchivePollingContainer',
  defaultName: 'archive-container',
  type: ArchivePollingContainer,
  options: ARCHIVE_CONTAINER_OPTIONS,
  unimplemented: THREAD_TUNING,
  autowired: ['archiveHandler'],
  create: (options: ArchiveContainerOptions) => new ArchivePollingContainer(options),
});

export const parseArchiveContainer = builtInElement(archiveContainer, CONTAINER_CHILDREN);
