import { getOrAdd } from '../../common/collections.js';
import type { Class } from '../../common/decorators.js';
import { type MaybePromise, whenReady } from '../../common/maybe-promise.js';
import { list, OptionError } from '../../common/options.js';
import type { EntryId } from '../../query/ids.js';
import { checkedId } from '../entries/identity.js';
import type { SpaceType } from '../entries/types/space-type.js';
import type { TypeRegistry } from '../entries/types/type-registry.js';
import { SpaceFullError } from '../errors.js';
import { boundedFind, boundedPages } from '../stores/cluster/bounded-call.js';
import { partitionOfRouting } from '../stores/cluster/routing.js';
import {
  type FindCall,
  type GridStore,
  locks,
  type Selection,
  type SpaceStore,
  type StoredEntry,
} from '../stores/store.js';
import { Misses } from '../transactions/misses.js';
import type { ReadOptions, RoutingOption } from './call-options.js';
import type { IdLike } from './id-query.js';
import { bind, copierOf, formOf, isArranged } from './template.js';

const CLEARED_AT_ONCE = 10_000;

/** Reads or takes the matches of a template, and gives the caller's own copies. */
export function findCopies<T>(
  template: unknown,
  store: SpaceStore,
  types: TypeRegistry,
  call: FindCall,
  options: ReadOptions,
): MaybePromise<T[]> {
  const bound = bind(template, types, { fifo: options.fifo, grouped: options.fifoGrouping });
  const copy = copierOf(bound.form, options.projections ?? bound.projections);
  const finding = store.onGrid ? boundedFind(store, call, (call) => store.find(bound, call)) : store.find(bound, call);
  return whenReady(finding, (found) => {
    noteMisses(call, bound, found);
    return found.map(copy) as T[];
  });
}

/** The same by id, with an answer in the place of each. */
export function findCopiesByIds<T>(
  named: Class | string,
  given: readonly IdLike[],
  store: SpaceStore,
  types: TypeRegistry,
  call: FindCall,
  { projections, routing }: ReadOptions & RoutingOption,
): MaybePromise<(T | undefined)[]> {
  const type = types.of(named);
  const ids = list('ids', given).map((id) => checkedId(id, type.declaredId, type.name));
  if (Array.isArray(routing) && routing.length !== ids.length) {
    throw new OptionError('routing', `must have a value for each of the ${ids.length} ids, and has ${routing.length}`);
  }
  const copy = copierOf(formOf(named), projections);
  const finding = store.onGrid
    ? boundedFind(store, call, (call) => findRouted(store, type, ids, routing, call))
    : store.findByIds(type, ids, call);
  return whenReady(finding, (found) => {
    if (call.transaction && locks(call)) Misses.noteIds(call.transaction, type, ids, found);
    return found.map((stored) => stored && (copy(stored) as T));
  });
}

/** Partitions may each have an entry with one id, so a routing value says which is meant. */
async function findRouted(store: GridStore, type: SpaceType, ids: EntryId[], routing: unknown, call: FindCall) {
  const { partitions } = store;
  if (routing == null || partitions.length === 1) return store.findByIds(type, ids, call);
  const places = new Map<GridStore, number[]>();
  for (const place of ids.keys()) {
    const value: unknown = Array.isArray(routing) ? routing[place] : routing;
    const home = value == null ? store : partitions[partitionOfRouting(type, value, partitions.length)]!;
    getOrAdd(places, home, () => []).push(place);
  }
  const found: (StoredEntry | undefined)[] = ids.map(() => undefined);
  for (const [home, own] of places) {
    const entries = await home.findByIds(
      type,
      own.map((place) => ids[place]!),
      call,
    );
    own.forEach((place, at) => (found[place] = entries[at]));
  }
  return found;
}

/** Takes all matches, and resolves to their number. Outside a transaction, more than memory holds go in several commits. */
export async function clearMatches(store: SpaceStore, selection: Selection, call: FindCall): Promise<number> {
  const mayBeSplit = !store.onGrid && !call.transaction && !isArranged(selection.query);
  let [cleared, max, due] = [0, Infinity, Infinity];
  while (cleared < due) {
    try {
      const found = await store.find(selection, { ...call, max: Math.min(max, due - cleared) });
      noteMisses(call, selection, found);
      cleared += found.length;
      if (found.length < max) break;
    } catch (error) {
      if (!(error instanceof SpaceFullError && mayBeSplit && max > 1)) throw error;
      // No more than there are now, or a busy writer could keep it going for ever.
      if (due === Infinity) due = await store.count(selection, call);
      max = Math.min(CLEARED_AT_ONCE, Math.ceil(max / 4));
    }
  }
  return cleared;
}

export async function* pagesIn(store: SpaceStore, selection: Selection, call: FindCall) {
  if (store.onGrid) yield* boundedPages(store, call, store.pages(selection, call));
  else yield* store.pages(selection, call);
}

function noteMisses(call: FindCall, selection: Selection, found: readonly StoredEntry[]): void {
  // These can find nothing although a match is there for the taking.
  const isPartial = call.max === 0 || selection.grouped || isArranged(selection.query);
  if (locks(call) && call.transaction && !(isPartial && found.length === 0)) {
    Misses.noteQuery(call.transaction, selection, found);
  }
}
