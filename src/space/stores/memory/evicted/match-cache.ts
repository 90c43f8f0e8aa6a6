import type { SpaceType } from '../../../entries/types/space-type.js';
import type { Selection, StoredEntry } from '../../store.js';
import type { Block } from './block.js';
import type { Matches } from './matches.js';
import { keyOfSelection, type Watched } from './watched.js';

/** Each evicted entry is tested against them all. Those of containers and of running searches come on top. */
const MOST_QUERIES = 12;

/** The matches of the queries that one table has been asked lately. */
export class MatchCache {
  /** The least recently used first. */
  readonly #byKey = new Map<unknown, Matches>();

  constructor(
    private readonly type: SpaceType,
    private readonly watched: Watched,
    private readonly create: (selection: Selection) => Matches,
  ) {}

  of(selection: Selection): Matches {
    const key = keyOfSelection(selection);
    const matches = this.#byKey.get(key) ?? this.create(selection);
    if (!this.#byKey.delete(key) && this.#byKey.size >= MOST_QUERIES) this.#trim();
    this.#byKey.set(key, matches);
    return matches;
  }

  add(block: Block, entry: StoredEntry): void {
    for (const matches of this.#byKey.values()) matches.add(block, entry);
  }

  delete(block: Block, offset: number): void {
    for (const matches of this.#byKey.values()) matches.delete(block, offset);
  }

  #trim(): void {
    const watched = new Set(this.watched.on(this.type).map(keyOfSelection));
    const idle = [...this.#byKey].filter(([key, { users }]) => users === 0 && !watched.has(key));
    for (const [key] of idle.slice(0, 1 - MOST_QUERIES)) this.#byKey.delete(key);
  }
}
