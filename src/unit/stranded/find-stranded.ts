import { sum } from '../../common/collections.js';
import { messageOf } from '../../common/errors.js';
import { modulesUnder, outline } from '../../kernel/classes/unit-modules.js';
import type { EmbeddedSpace } from '../../space/api/embedded-space.js';
import { bind } from '../../space/api/template.js';
import { classNamed } from '../../space/entries/graph/classes.js';
import { isInternalType } from '../../space/entries/types/type-registry.js';
import { type LedgerLine, remainderOf } from '../../space/stores/ledger.js';
import { OUTBOX } from '../../space/stores/outbox.js';
import { learnTypes, AS_COMMITTED } from '../../space/stores/store.js';
import { containerNamesOf, containersOf, type Holdings } from './holdings.js';
import { spacesIn, withStoredSpace } from './space-files.js';
import type { Stranded } from './stranded.js';

/** The stored entries that the rename of a container, a type or a space has left where the unit does not look. */
export async function findStranded(holdings: Holdings): Promise<Stranded[]> {
  const found: Stranded[] = [];
  for (const space of holdings.spaces) {
    found.push(...(await underOtherContainers(space, holdings)), ...(await ofOtherTypes(space, holdings)));
  }
  return [...found, ...(await inOtherSpaces(holdings))];
}

async function underOtherContainers(space: EmbeddedSpace, holdings: Holdings): Promise<Stranded[]> {
  const names = containerNamesOf(holdings, space);
  return [...(await space.storeFor(false).parkedCounts())]
    .filter(([name, entries]) => entries > 0 && !names.includes(name))
    .map(([name, entries]) => ({ kind: 'container', name, space: space.name, entries }));
}

/**
 * A type that nothing names may simply be fed and kept. So it takes a sign of a rename too: a container has worked on
 * the type, a container waits for a type that was never written, or the entries are instances of a class that is gone.
 */
async function ofOtherTypes(space: EmbeddedSpace, holdings: Holdings): Promise<Stranded[]> {
  const ledger = (await space.ledger()).filter(({ typeName }) => !isInternalType(typeName));
  const present = ledger.filter((line) => remainderOf(line) > 0 && !holdings.declaredTypes.includes(line.typeName));
  if (present.length === 0) return [];
  await learnTypes(space.storeFor(false));
  const lineageOf = ({ typeName }: LedgerLine): readonly string[] => space.types.of(typeName).matchedBy;
  const selected = await selectedTypesOf(space, holdings);
  const unwritten = selected.filter((name) => !ledger.some((line) => lineageOf(line).includes(name)));

  const found: Stranded[] = [];
  for (const line of present) {
    const { typeName: name, archived, parked, letGo } = line;
    if (classNamed(name) || lineageOf(line).some((type) => selected.includes(type))) continue;
    const looksRenamed = archived + parked + letGo > 0 || unwritten.length > 0 || (await hasInstances(space, name));
    if (!looksRenamed || declaresClass(holdings, name)) continue;
    const successor = unwritten.length === 1 ? unwritten[0] : undefined;
    found.push({ kind: 'type', name, space: space.name, entries: remainderOf(line), successor });
  }
  return found;
}

async function selectedTypesOf(space: EmbeddedSpace, holdings: Holdings): Promise<string[]> {
  // A template that cannot be had is its container's to report.
  const names = await Promise.allSettled(containersOf(holdings, space).map((one) => one.selectedTypeName()));
  const selected = names.flatMap((name) => (name.status === 'fulfilled' ? name.value : []));
  return [...new Set(selected)].filter((name) => !isInternalType(name));
}

async function hasInstances(space: EmbeddedSpace, typeName: string): Promise<boolean> {
  const [entry] = await space.storeFor(false).find(bind(typeName, space.types), { ...AS_COMMITTED, max: 1 });
  return entry?.isInstance ?? false;
}

/** A class without decorators is unknown to a space until its first use. */
function declaresClass({ settings: { root, classes } }: Holdings, name: string): boolean {
  if (classes) return classes.some((type) => type.name === name);
  return modulesUnder(root).some((file) => outline(file).classes.some((declared) => declared.name === name));
}

async function inOtherSpaces({ settings: { dataDir, logger }, spaceNames }: Holdings): Promise<Stranded[]> {
  if (dataDir === undefined) return [];
  const successor = spaceNames.length === 1 ? spaceNames[0] : undefined;
  const found: Stranded[] = [];
  for (const name of spacesIn(dataDir).filter((stored) => !spaceNames.includes(stored))) {
    try {
      const entries = await withStoredSpace(dataDir, name, entriesIn);
      if (entries > 0) found.push({ kind: 'space', name, space: name, entries, successor });
    } catch (error) {
      // Most likely another unit that shares the folder has it open.
      logger.info({ space: name }, `The space "${name}" is not the unit's, and was not counted: ${messageOf(error)}`);
    }
  }
  return found;
}

/** Changes that wait to be written behind count, and a space's other records do not. */
async function entriesIn(space: EmbeddedSpace): Promise<number> {
  const ledger = await space.storeFor(false).ledger();
  const lines = ledger.filter(({ typeName }) => typeName === OUTBOX.typeName || !isInternalType(typeName));
  return sum(lines, remainderOf);
}
