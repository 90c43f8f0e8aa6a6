import { ClassMarks } from '../common/decorators.js';
import type { Decorated } from '../events/containers/decorators.js';
import type { ArchiveContainerOptions } from './archive-container.js';

export interface ArchiveOptions extends Decorated<Omit<ArchiveContainerOptions, 'archiveHandler'>> {
  /** The id of the handler bean, or the ids of several. It may be left out when the unit has only one. */
  archiveHandler?: string | readonly string[];
}

export const archiveClasses = new ClassMarks<ArchiveOptions>();

/** Gives a bean an archive container, for the entries that its template method selects. */
export const Archive = archiveClasses.optionalDecorator({});
