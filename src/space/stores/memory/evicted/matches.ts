import type { Key } from '../../../../query/values.js';
import type { Selection, StoredEntry } from '../../store.js';
import { Bits } from './bits.js';
import type { Block } from './block.js';
import { isSmall, type Rank, Ranking } from './ranking.js';
import { summaryTestOf } from './summary.js';

const MOST_GROUPS = 64;

/** What is known of one query's matches in one block. */
export class BlockMatches {
  /** Undefined until the block has been read for the query. */
  exact: Bits | undefined;
  /** The rank of the first of the `exact` matches, which may have left since. Undefined if it is too large to keep. */
  exactFirst: Rank | undefined;
  /** For a grouped query, the FIFO groups that the matches may be in, unless they are many or not known. */
  groups: Set<Key> | undefined;
  /** Whether the query may be undecided for one of them. */
  mayHaveFault = false;
  /** Rises when a match is added. */
  revision = 0;

  constructor(
    readonly block: Block,
    readonly owner: Matches,
  ) {}

  get offsets(): Bits {
    return this.exact ?? this.block.present;
  }

  /** No match precedes it. Undefined if that is not known. */
  get first(): Rank | undefined {
    return this.exactFirst ?? this.owner.ranking.boundOf(this.block);
  }

  /** Whether all of `offsets` are matches. */
  get isKnown(): boolean {
    return this.exact !== undefined || this.owner.takesAll;
  }
}

/**
 * Which evicted entries of one table match one query. The version at a position never changes, so what has been learnt
 * of a block stays true, and a query that is repeated reads nothing but its results.
 */
export class Matches {
  /** The blocks that have a match, or may have. */
  readonly blocks = new Map<Block, BlockMatches>();
  readonly takesAll: boolean;
  readonly ranking: Ranking;
  /** How many calls are between two turns of a search. */
  users = 0;

  constructor(
    private readonly selection: Selection,
    blocks: Iterable<Block>,
    /** Reads all entries of a block, or those at some offsets. */
    readonly read: (block: Block, offsets?: readonly number[]) => StoredEntry[],
  ) {
    const { condition, orderBy } = selection.query;
    this.takesAll = condition.kind === 'and' && condition.conditions.length === 0;
    this.ranking = new Ranking(orderBy);
    const mayMatch = summaryTestOf(condition);
    for (const block of blocks) if (block.present.size > 0 && mayMatch(block.summary)) this.#open(block);
  }

  /** Reads all matches in a block, and notes what they show. */
  readAll(found: BlockMatches): StoredEntry[] {
    const { block, exact } = found;
    const { test } = this.selection;
    const entries = exact ? this.read(block, exact.list()) : this.read(block).filter((one) => test(one.properties));
    this.#reset(found);
    for (const entry of entries) this.#note(found, entry);
    if (entries.length === 0) this.blocks.delete(block);
    return entries;
  }

  /** Is told of each entry that is evicted. */
  add(block: Block, entry: StoredEntry): void {
    if (!this.selection.test(entry.properties)) return;
    const found = this.blocks.get(block) ?? this.#reset(this.#open(block));
    found.revision++;
    if (found.exact) this.#note(found, entry);
  }

  delete(block: Block, offset: number): void {
    const found = this.blocks.get(block);
    found?.exact?.delete(offset);
    if (found?.offsets.size === 0) this.blocks.delete(block);
  }

  #open(block: Block): BlockMatches {
    const found = new BlockMatches(block, this);
    this.blocks.set(block, found);
    return found;
  }

  #reset(found: BlockMatches): BlockMatches {
    found.exact = new Bits(found.block.span);
    found.groups = this.selection.grouped ? new Set() : undefined;
    found.mayHaveFault = false;
    return found;
  }

  #note(found: BlockMatches, entry: StoredEntry): void {
    const rank = this.ranking.rankOf(entry);
    if (found.exact!.size === 0 || (found.exactFirst && this.ranking.compare(rank, found.exactFirst) < 0)) {
      found.exactFirst = rank.values.every(isSmall) ? rank : undefined;
    }
    found.exact!.add(found.block.offsetOf(entry));
    found.mayHaveFault ||= this.selection.faultIn?.(entry.properties) !== undefined;
    if (!found.groups) return;
    const group = entry.type.groupOf(entry.properties) as Key;
    if (!isSmall(group) || found.groups.add(group).size > MOST_GROUPS) found.groups = undefined;
  }
}
