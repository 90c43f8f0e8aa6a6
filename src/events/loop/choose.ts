import type { Delivery } from './feed.js';
import type { Suspects } from './suspects.js';

/** The oldest entries that may go together. Nothing overtakes an entry of its own FIFO group. */
export function chooseBatch(
  claimed: readonly Delivery[],
  suspects: Suspects,
  rules: { size: number; grouped: boolean; retries: boolean },
): Delivery[] {
  const now = performance.now();
  const chosen: Delivery[] = [];
  const held = new Set<unknown>();
  let cohort: object | undefined;
  for (const delivery of claimed) {
    if (chosen.length === rules.size) break;
    if (held.has(delivery.group)) continue;
    const suspect = suspects.of(delivery);
    const ready = !suspect?.isolated || (rules.retries && suspect.dueAt <= now);
    if (ready && (chosen.length === 0 || suspect?.cohort === cohort)) {
      chosen.push(delivery);
      cohort = suspect?.cohort;
    } else if (rules.grouped) held.add(delivery.group);
  }
  return chosen;
}

/** One entry that has not failed alone: the furthest, or any when the furthest has been tried. */
export function chooseProbe(claimed: readonly Delivery[], suspects: Suspects, grouped: boolean): Delivery[] {
  const heads = grouped ? firstOfEachGroup(claimed) : claimed;
  const untried = heads.filter((delivery) => !suspects.of(delivery)?.isolated);
  const last = untried.at(-1);
  if (!last) return [];
  return [last === heads.at(-1) ? last : untried[Math.floor(Math.random() * untried.length)]!];
}

function firstOfEachGroup(deliveries: readonly Delivery[]): Delivery[] {
  const seen = new Set<unknown>();
  return deliveries.filter(({ group }) => !seen.has(group) && seen.add(group));
}

export function without(all: readonly Delivery[], some: readonly Delivery[]): Delivery[] {
  const excluded = new Set(some);
  return all.filter((delivery) => !excluded.has(delivery));
}
