import { ArchivePollingContainer, type ArchiveContainerOptions } from '../../archive/archive-container.js';
import { hasMethod } from '../../kernel/classes/members.js';
import type { Kind } from '../../kernel/kinds.js';
import { builtInElement } from '../built-in-element.js';
import { CONSUMER_OPTIONS, CONTAINER_CHILDREN, containerBuiltIn } from '../os-events/container.js';

const METHODS = ['archive', 'supportsBatchArchiving'];

const ARCHIVE_HANDLER: Kind = {
  description: 'an archive handler (with the methods archive and supportsBatchArchiving)',
  accepts: (type) => METHODS.every((method) => hasMethod(type, method)),
  holds: (bean) => METHODS.every((method) => typeof Reflect.get(bean, method) === 'function'),
};

export const archiveContainer = containerBuiltIn({
  className: 'org.openspaces.archive.ArchivePollingContainer',
  defaultName: 'archive-container',
  type: ArchivePollingContainer,
  options: { ...CONSUMER_OPTIONS, archiveHandler: { type: ARCHIVE_HANDLER, autowire: 'required' } },
  create: (options: ArchiveContainerOptions) => new ArchivePollingContainer(options),
});

export const parseArchiveContainer = builtInElement(archiveContainer, CONTAINER_CHILDREN);
