import { randomUUID } from 'node:crypto';
import { compareValues } from '../query/values.js';
import { SHARED_RECORD } from '../space/api/shared-record-type.js';
import type { Space } from '../space/api/space.js';
import { AS_COMMITTED, type EntryStore } from '../space/stores/store.js';
import type { TypeRegistry } from '../space/entries/types/type-registry.js';
import type { ColdTier } from './cold/cold-tier.js';
import { type State, stateOf, withOwner } from './cold/state.js';
import { RolloverError } from './errors.js';
import { SharedRecord } from '../space/api/shared-record.js';
import type { RolloverSettings } from './options.js';
import type { RolloverDate } from './stats.js';

/** The state, as one memory sees it. */
export interface Owners {
  /** Names the space's entries. It is new whenever they have been lost. */
  readonly memory: string;
  readonly state: State;
  /** The oldest first. */
  readonly cold: ReadonlySet<RolloverDate>;
}

const recordIdOf = (table: string): string => `owners of ${table}`;

/** Who owns each date. The database decides, and the space has a copy, so a query on memory needs no database. */
export class Ownership {
  /** As last heard. */
  latest: Owners | undefined;
  readonly #record: SharedRecord<{ memory: string; revision: number; state: string }>;

  constructor(
    space: Space,
    private readonly tier: ColdTier,
    private readonly settings: RolloverSettings,
  ) {
    this.#record = new SharedRecord(space, recordIdOf(settings.table));
  }

  /** The space's copy. Nothing leaves a tier before this shows that it may. */
  async current(): Promise<Owners> {
    const { content } = (await this.#record.read()) ?? {};
    if (!content) return this.refresh();
    const { memory, revision, state } = content;
    if (this.latest?.memory === memory && this.latest.state.revision === revision) return this.latest;
    return (this.latest = ownersOf(memory, stateOf(state, this.settings)));
  }

  /** Brings the space's copy up to the database's state. */
  async refresh(): Promise<Owners> {
    for (;;) {
      const { content, version = 0 } = (await this.#record.read()) ?? {};
      const state = await this.tier.state();
      const { revision } = state;
      if (content && content.revision > revision) {
        throw new RolloverError(
          `${this.tier.source.location} lacks what this space has rolled into "${this.settings.table}". ` +
            'It is another database, or an older copy of it.',
        );
      }
      const next = { memory: content?.memory ?? randomUUID(), revision, state: JSON.stringify(state) };
      if (content?.revision === revision || (await this.#record.replace(version, next))) return this.current();
    }
  }

  async assign(date: RolloverDate, owner: 'database' | 'memory'): Promise<Owners> {
    const { memory } = await this.current();
    await this.tier.update((state) => withOwner(state, date, owner === 'memory' ? memory : undefined));
    return this.refresh();
  }
}

/** The name of the memory that a data directory holds, for a space that does not serve yet. */
export async function memoryIn(store: EntryStore, types: TypeRegistry, table: string): Promise<string | undefined> {
  const [record] = await store.findByIds(types.declare(SHARED_RECORD), [recordIdOf(table)], AS_COMMITTED);
  return record?.properties.memory as string | undefined;
}

export function ownersOf(memory: string, state: State): Owners {
  const cold = state.dates.filter(({ restoredTo }) => restoredTo !== memory).map(({ date }) => date);
  return { memory, state, cold: new Set(cold.sort(compareValues)) };
}
