import { sum } from '../../common/collections.js';
import { didYouMean } from '../../common/near-miss.js';
import { OptionError } from '../../common/options.js';
import { Copies } from '../../persistency/load/copies.js';
import { removeAll } from '../../persistency/load/load-target.js';
import { PersistentSpace } from '../../persistency/persistent-space.js';
import { keyOfId } from '../../query/ids.js';
import type { EmbeddedSpace } from '../../space/api/embedded-space.js';
import { OUTBOX } from '../../space/stores/outbox.js';
import { learnTypes, type StoredEntry } from '../../space/stores/store.js';
import { containerNamesOf, type Holdings } from './holdings.js';
import { type Moved, moveEntries } from './move-entries.js';
import { spacesIn, withStoredSpace } from './space-files.js';
import type { Adoption } from './stranded.js';

/** Spaces come first, as their entries may be of a renamed type too. */
const ORDER: readonly Adoption['kind'][] = ['space', 'type', 'container'];

/** Refuses, before anything starts, an order that cannot be carried out. */
export function checkAdoption(adoption: Adoption, { settings, spaceNames }: Pick<Holdings, 'settings' | 'spaceNames'>) {
  if (settings.dataDir === undefined && settings.grid === undefined) {
    throw new OptionError('adopt', 'needs a data directory or a grid: a space in memory starts empty');
  }
  if (adoption.kind === 'unit' && settings.grid === undefined) {
    throw new OptionError('adopt', 'of a unit needs a grid: a data directory does not record its unit');
  }
  if (adoption.kind !== 'space') return;
  const { from, to } = adoption;
  if (settings.dataDir === undefined) throw new OptionError('adopt', 'cannot move a space on a grid');
  if (spaceNames.includes(from)) throw new OptionError('adopt', `cannot empty "${from}", which is a space of the unit`);
  if (spaceNames.includes(to)) return;
  throw new OptionError('adopt', `names no space of the unit: "${to}". ${didYouMean(to, spaceNames) ?? ''}`.trim());
}

/** Carries the orders out, and logs what became of each. One that finds nothing does no harm. */
export async function adoptAll(adoptions: readonly Adoption[], holdings: Holdings): Promise<void> {
  const { logger } = holdings.settings;
  for (const adoption of adoptions.toSorted((a, b) => ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind))) {
    // That happens when its spaces open.
    if (adoption.kind === 'unit') continue;
    const outcomes = await adopt(adoption, holdings);
    const [moved, left] = [sum(outcomes, (one) => one.moved), sum(outcomes, (one) => one.left)];
    const { kind, from } = adoption;
    const fields = { [kind]: from, entries: moved, left };
    const done = `Adopted ${moved === 1 ? '1 entry' : `${moved} entries`} of the ${kind} "${from}"`;
    const reason = outcomes.find((one) => one.reason)?.reason?.message;
    if (left === 0) logger.info(fields, `${done}.`);
    else logger.warn(fields, `${done}, and left ${left} under the old name. The first was refused: ${reason}`);
  }
}

async function adopt(adoption: Adoption, holdings: Holdings): Promise<Moved[]> {
  const { from } = adoption;
  if (adoption.kind === 'space') return adoptSpace(from, adoption.to, holdings);
  const outcomes: Moved[] = [];
  for (const space of holdings.spaces) {
    const store = space.storeFor(false);
    await learnTypes(store);
    if (adoption.kind === 'type') {
      if (!space.types.find(from)) continue;
      outcomes.push(await moveEntries({ space, typeName: from }, { space, typeName: adoption.to }));
    } else if (!containerNamesOf(holdings, space).includes(from)) {
      // What a container of the unit has parked waits for a replay, or a flag left in place would undo each parking.
      outcomes.push({ moved: await store.unpark(from, undefined, 'replay'), left: 0 });
    }
  }
  return outcomes;
}

async function adoptSpace(from: string, to: string, { settings, spaces }: Holdings): Promise<Moved[]> {
  const space = spaces.find(({ name }) => name === to);
  if (!space || !spacesIn(settings.dataDir!).includes(from)) return [];
  return withStoredSpace(settings.dataDir!, from, async (old) => {
    const outcomes: Moved[] = [];
    if (space instanceof PersistentSpace && space.source) await removeCopiesOfRows(old, space.source.typeNames);
    // Of a space's own records, only the changes that wait to be written behind mean anything in another.
    for (const { typeName } of [...(await old.ledger()), OUTBOX]) {
      outcomes.push(await moveEntries({ space: old, typeName }, { space, typeName }));
    }
    return outcomes;
  });
}

/** The new space has loaded those rows as they are now, and a moved copy would hide them from every later load. */
async function removeCopiesOfRows(old: EmbeddedSpace, loaded: readonly string[] | undefined): Promise<void> {
  const store = old.storeFor(false);
  if (store.onGrid) return;
  const copies = new Copies(store, old.types);
  await copies.open();
  const unstored = await copies.unstoredIds();
  function* rowsIn(entries: Iterable<StoredEntry>): Generator<StoredEntry> {
    for (const one of entries) if (copies.spanOf(one) && !unstored.get(one.type.name)?.has(keyOfId(one.id))) yield one;
  }
  for (const typeName of copies.loads.filter((name) => loaded?.includes(name) ?? true)) {
    await removeAll(store, rowsIn(store.walk(old.types.of(typeName))));
  }
}
