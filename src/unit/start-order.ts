import { type Diagnostic, Diagnostics, type SourceLocation } from '../common/diagnostic.js';
import { EventContainer } from '../events/containers/container.js';
import { stronglyConnected } from '../kernel/graph.js';
import { SourceContainer } from '../sources/source-container.js';
import type { PlannedUnit } from './plan-unit.js';

/** Groups units into stages, each after those that offer what it needs. Units that need each other share a stage. */
export function inStartOrder<Unit extends { readonly planned: PlannedUnit }>(units: readonly Unit[]): Unit[][] {
  const ranked = units.toSorted((a, b) => rankOf(a.planned) - rankOf(b.planned));
  const neededBy = ({ planned: { links } }: Unit): Unit[] =>
    ranked.filter(({ planned }) =>
      [...links.needs.keys(), ...links.wishes].some((what) => planned.links.offers.has(what)),
    );
  return stronglyConnected(ranked, neededBy);
}

/** Where needs leave a choice, a unit that listens goes first, so that it misses nothing of one that only writes. */
function rankOf({ registry }: PlannedUnit): number {
  const types = [...registry.withInnerBeans()].flatMap(({ type }) => type ?? []);
  return types.some((type) => type.prototype instanceof EventContainer && type !== SourceContainer) ? 1 : 2;
}

/** What two units both offer, and, if they `areAll` that there is, what one needs and none offers. */
export function conflictsAmong(units: readonly PlannedUnit[], areAll: boolean): Diagnostic[] {
  const diagnostics = new Diagnostics();
  const offers = new Map<string, SourceLocation>();
  for (const [what, location] of units.flatMap(({ links }) => [...links.offers])) {
    const first = offers.get(what);
    if (!first) offers.set(what, location);
    else {
      const advice = 'Give it to one unit and a space-proxy to the other, or rename one.';
      diagnostics.error(location, `two units have ${what}: the first is at ${first.file}:${first.line}`, advice);
    }
  }
  const present = offers.size > 0 ? `They have ${new Intl.ListFormat('en-GB').format(offers.keys())}. ` : '';
  const advice = `${present}Add the unit that has it, or run on a grid with --grid URL.`;
  for (const [what, location] of areAll ? units.flatMap(({ links }) => [...links.needs]) : []) {
    if (!offers.has(what)) diagnostics.error(location, `none of the units has ${what}`, advice);
  }
  return diagnostics.all;
}
