import { namesInUse } from '../../events/containers/container-options.js';
import type { EventContainer } from '../../events/containers/container.js';
import type { EmbeddedSpace } from '../../space/api/embedded-space.js';
import { GigaSpace } from '../../space/api/giga-space.js';
import type { PlannedUnit } from '../plan-unit.js';

/** What one started instance of a unit has, which stored entries are held against. */
export interface Holdings extends Pick<PlannedUnit, 'settings' | 'spaceNames' | 'declaredTypes'> {
  /** Its spaces that are on disk, or on a grid with this instance as their primary. */
  readonly spaces: readonly EmbeddedSpace[];
  readonly containers: readonly EventContainer[];
}

export function containersOf({ containers }: Holdings, { name }: EmbeddedSpace): EventContainer[] {
  return containers.filter(({ gigaSpace }) => gigaSpace.space.name === name);
}

/** Those that a bean has made in code included, and the name for entries that could not be upgraded. */
export function containerNamesOf(holdings: Holdings, space: EmbeddedSpace): string[] {
  return [
    ...containersOf(holdings, space).map(({ name }) => name),
    ...namesInUse(new GigaSpace({ space })),
    space.upgrades.name,
  ];
}
