import type { Key } from '../../../../query/values.js';
import { grouperOf } from '../../group-entries.js';
import type { Selection, StoredEntry } from '../../store.js';
import { type Barrier, SkippedHeads } from '../group-search.js';
import type { EvictedTable } from './evicted-table.js';
import type { BlockMatches, Matches } from './matches.js';
import { type Rank, Ranking } from './ranking.js';
import type { Turns } from './turns.js';

/** What one attempt of a search is after. */
export interface Request {
  readonly tables: readonly EvictedTable[];
  /** How many matches are wanted. */
  readonly end: number;
  /** Whether they have to be the first in the query's order, and then in write order. */
  readonly ordered: boolean;
  /** How many bytes they may take. The last one may go beyond that. */
  readonly room: number;
  /** Whether the first few will do if there is no room for all. */
  readonly mayBeShort: boolean;
  readonly barrier?: Barrier | undefined;
  /** Only the sequences above the first, and up to the second. */
  readonly window?: readonly [number, number] | undefined;
  /** Whether the call only looks, so that the entry that stands for a group of GROUP BY need not be there any more. */
  readonly looks: boolean;
}

interface Candidate {
  readonly entry: StoredEntry;
  readonly rank: Rank;
}

/** Finds the first matches of one call among the evicted entries, over as many turns as that takes. */
export class DiskSearch {
  /** Whether there was no room for all that was wanted. */
  isShort = false;
  bytes = 0;
  matches: readonly Matches[] = [];

  readonly heads: SkippedHeads;

  readonly #ranking: Ranking;
  #request!: Request;
  #kept: Candidate[] = [];
  readonly #positions = new Set<number>();
  #end = Infinity;
  /** Once `#end` are kept, the rank of the last. */
  #cutoff: Rank | undefined;
  /** The blocks that have been gone through, each with its revision at the time. */
  readonly #done = new Map<BlockMatches, number>();
  /** For each FIFO group that was passed over, whether it still would be. */
  readonly #passedOver = new Map<Key | undefined, () => boolean>();
  #groupOf: ((entry: StoredEntry) => { first?: Candidate }) | undefined;
  #hasLearnt = true;

  constructor(
    private readonly selection: Selection,
    readonly turns: Turns,
  ) {
    this.heads = new SkippedHeads(selection);
    // GROUP BY keeps the oldest entry of each group, and only then sorts.
    this.#ranking = new Ranking(selection.query.groupBy.length > 0 ? [] : selection.query.orderBy);
  }

  /** What has been found so far. Each is a copy of an entry that is evicted now. */
  get entries(): StoredEntry[] {
    return this.#kept.map(({ entry }) => entry);
  }

  /** @throws Unfinished */
  run(request: Request): StoredEntry[] {
    this.#request = request;
    const matches = request.tables.map((table) => table.matches.of(this.selection));
    const isSame = matches.length === this.matches.length && matches.every((one, at) => one === this.matches[at]);
    this.matches = matches;
    if (!isSame || !this.#stillHolds()) this.#restart();
    if (request.ordered) this.#firstInOrder();
    else this.#any();
    return this.entries;
  }

  /** Drops the entries that have left the disk. If others were turned down for them, the search has to start again. */
  #stillHolds(): boolean {
    const { tables, looks } = this.#request;
    if (this.#groupOf && looks) return true;
    const stays = ({ entry }: Candidate): boolean =>
      tables.some((table) => table.has(entry)) && this.selection.test(entry.properties) && this.#mayGo(entry);
    const kept = this.#kept.filter(stays);
    if (kept.length < this.#kept.length && (this.#cutoff || this.#groupOf)) return false;
    if (kept.length < this.#kept.length) this.#keep(kept);
    return [...this.#passedOver.values()].every((isPassedOver) => isPassedOver());
  }

  #restart(): void {
    const { groupBy } = this.selection.query;
    if (!this.#hasLearnt) this.turns.lengthen();
    [this.#end, this.#cutoff, this.isShort, this.#hasLearnt] = [this.#request.end, undefined, false, false];
    this.#groupOf = groupBy.length > 0 ? grouperOf(groupBy, () => ({})) : undefined;
    this.#keep([]);
    this.#done.clear();
    this.#passedOver.clear();
  }

  #any(): void {
    for (const found of this.#pending()) {
      if (this.#cutoff || this.isShort) return;
      this.turns.beforeBlock();
      for (let from = 0, offsets; !this.#cutoff && !this.isShort; from = offsets.at(-1)! + 1) {
        offsets = found.offsets.list(from, Math.max(this.#end - this.#kept.length, this.selection.skip ? 64 : 1));
        if (offsets.length === 0) break;
        this.#offer(this.#readSome(found, offsets));
      }
      this.#done.set(found, found.revision);
    }
  }

  #firstInOrder(): void {
    const pending = [...this.#pending()].map((found) => ({ found, bound: this.#groupOf ? undefined : found.first }));
    pending.sort(({ bound: a }, { bound: b }) => (a && b ? this.#ranking.compare(a, b) : Number(!b) - Number(!a)));
    for (const { found, bound } of pending) {
      if (this.isShort && !this.#request.mayBeShort) return;
      if (bound && this.#cutoff && this.#ranking.compare(bound, this.#cutoff) > 0) return;
      if (this.#isBarred(found)) continue;
      this.turns.beforeBlock();
      this.#offer(this.#readAll(found));
      this.#done.set(found, found.revision);
    }
  }

  *#pending(): Generator<BlockMatches> {
    const [after, upTo] = this.#request.window ?? [-Infinity, Infinity];
    for (const { blocks } of this.matches) {
      for (const found of blocks.values()) {
        const { leastSequence, greatestSequence } = found.block;
        if (greatestSequence > after && leastSequence <= upTo && this.#done.get(found) !== found.revision) yield found;
      }
    }
  }

  #readAll(found: BlockMatches): StoredEntry[] {
    this.#hasLearnt ||= !found.exact;
    return found.owner.readAll(found);
  }

  /** A block is read whole only once an entry fails the test. In a drain none does, and unused copies burden the collector. */
  #readSome(found: BlockMatches, offsets: readonly number[]): StoredEntry[] {
    const entries = found.owner.read(found.block, offsets);
    const matches = found.isKnown ? entries : entries.filter(({ properties }) => this.selection.test(properties));
    if (matches.length < entries.length) this.#readAll(found);
    return matches;
  }

  /** Whether all matches of a block wait behind others of their groups. */
  #isBarred({ groups, first }: BlockMatches): boolean {
    const { barrier } = this.#request;
    return !!barrier && !!groups && [...groups].every((group) => barrier(group) <= first!.sequence);
  }

  #mayGo(entry: StoredEntry): boolean {
    const { barrier } = this.#request;
    if (barrier && entry.sequence >= barrier(entry.type.groupOf(entry.properties) as Key)) return false;
    return !this.heads.selection.skip?.(entry);
  }

  #offer(entries: readonly StoredEntry[]): void {
    const [after, upTo] = this.#request.window ?? [-Infinity, Infinity];
    for (const entry of entries) {
      if (entry.sequence <= after || entry.sequence > upTo || this.#positions.has(entry.position)) continue;
      const candidate = { entry, rank: this.#ranking.rankOf(entry) };
      if (this.#cutoff && this.#ranking.compare(candidate.rank, this.#cutoff) > 0) continue;
      if (!this.#mayGo(entry)) this.#passOver(entry);
      else if (this.#standsForGroup(candidate)) this.#add(candidate);
      if (this.#kept.length > 2 * this.#end) this.#prune();
    }
    this.#prune();
  }

  #passOver(entry: StoredEntry): void {
    const group = entry.type.groupOf(entry.properties);
    if (!this.#passedOver.has(group)) this.#passedOver.set(group, () => !this.#mayGo(entry));
  }

  /** For GROUP BY: whether it is the oldest of its group so far, or one that the query cannot be decided for. */
  #standsForGroup(candidate: Candidate): boolean {
    const group = this.#groupOf?.(candidate.entry);
    if (!group || this.selection.faultIn?.(candidate.entry.properties)) return true;
    if (group.first && group.first.rank.sequence <= candidate.rank.sequence) return false;
    group.first = candidate;
    return true;
  }

  #add(candidate: Candidate): void {
    this.#kept.push(candidate);
    this.#positions.add(candidate.entry.position);
    this.bytes += candidate.entry.bytes;
  }

  /** Keeps no more than are wanted and have room. */
  #prune(): void {
    const { room } = this.#request;
    if (this.#kept.length < this.#end && this.bytes <= room) return;
    const sorted = this.#kept.sort((a, b) => this.#ranking.compare(a.rank, b.rank));
    const wanted = Math.min(sorted.length, this.#end);
    let count = 0;
    for (let bytes = 0; count < wanted && (count === 0 || bytes < room); count++) bytes += sorted[count]!.entry.bytes;
    if (count < wanted) [this.isShort, this.#end] = [true, count];
    if (count === this.#end) this.#cutoff = sorted[count - 1]!.rank;
    for (const { entry } of sorted.splice(count)) {
      this.#positions.delete(entry.position);
      this.bytes -= entry.bytes;
    }
  }

  #keep(candidates: readonly Candidate[]): void {
    [this.#kept, this.bytes] = [[], 0];
    this.#positions.clear();
    for (const candidate of candidates) this.#add(candidate);
  }
}
