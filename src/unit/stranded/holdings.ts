import { namesInUse } from '../../events/containers/container-options.js';
import type { EventContainer } from '../../events/containers/container.js';
import type { UnitSettings } from '../../namespaces/settings.js';
import type { EmbeddedSpace } from '../../space/api/embedded-space.js';
import { GigaSpace } from '../../space/api/giga-space.js';

/** What one started instance of a unit has, which stored entries are held against. */
export interface Holdings {
  readonly settings: UnitSettings;
  /** Its spaces that are on disk, or on a grid with this instance as their primary. */
  readonly spaces: readonly EmbeddedSpace[];
  /** The names of all the embedded spaces in its configuration. */
  readonly spaceNames: readonly string[];
  /** The names of its `space-type` elements. */
  readonly declaredTypes: readonly string[];
  readonly containers: readonly EventContainer[];
}

export function containersOf({ containers }: Holdings, { name }: EmbeddedSpace): EventContainer[] {
  return containers.filter(({ gigaSpace }) => gigaSpace.space.name === name);
}

/** Those that a bean has made in code included. */
export function containerNamesOf(holdings: Holdings, space: EmbeddedSpace): string[] {
  return [...containersOf(holdings, space).map(({ name }) => name), ...namesInUse(new GigaSpace({ space }))];
}
