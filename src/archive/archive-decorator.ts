import { ClassMarks, type Class } from '../common/decorators.js';
import {
  decoratedOptions,
  referencesOf,
  type Collaborators,
  type ContainerReferences,
} from '../events/containers/annotated.js';
import type { Decorated } from '../events/containers/decorators.js';
import { providesTemplate } from '../events/containers/templates.js';
import type { ArchiveContainerOptions } from './archive-container.js';
import type { ArchiveOperationHandler } from './handler.js';

export interface ArchiveOptions extends Decorated<Omit<ArchiveContainerOptions, 'archiveHandler'>> {
  /** The id of the handler bean. It may be left out when the unit has only one. */
  archiveHandler?: string;
}

const archiveClasses = new ClassMarks<ArchiveOptions>();

/** Gives a bean an archive container, for the entries that its template method selects. */
export const Archive = archiveClasses.optionalDecorator({});

/** Undefined if the class is not marked `@Archive`. */
export function archiveReferences(type: Class): (ContainerReferences & { archiveHandler?: string }) | undefined {
  const references = referencesOf(archiveClasses, type);
  return references && { ...references, archiveHandler: archiveClasses.inherited(type)?.archiveHandler };
}

export function archiveOptionsOf(
  bean: object,
  { archiveHandler, ...collaborators }: Collaborators & { archiveHandler: ArchiveOperationHandler },
): ArchiveContainerOptions {
  const template = providesTemplate(bean) ? bean : undefined;
  return { ...decoratedOptions(archiveClasses, bean, collaborators), archiveHandler, template };
}
