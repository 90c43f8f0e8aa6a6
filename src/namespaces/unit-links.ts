import type { SourceLocation } from '../common/diagnostic.js';
import type { Scope } from '../common/directory.js';
import { perUnit } from './namespace.js';
import type { UnitSettings } from './settings.js';

/** Each key reads as a noun in messages, such as `the space "orders"`. */
export interface UnitLinks {
  readonly offers: Map<string, SourceLocation>;
  readonly needs: Map<string, SourceLocation>;
  /** Like needs, but the unit can run without them. */
  readonly wishes: Set<string>;
}

/** What ties a unit to others. It starts after the units that offer what it needs, and stops before them. */
export const unitLinks = perUnit((): UnitLinks => ({ offers: new Map(), needs: new Map(), wishes: new Set() }));

/** Where to look for something: among the units that were started with this one if they offer it, or else anywhere. */
export function scopeOf(what: string, settings: UnitSettings): Scope | undefined {
  const { group } = settings;
  return group?.offers.has(what) ? group : undefined;
}

export function theSpace(name: string): string {
  return `the space "${name}"`;
}
