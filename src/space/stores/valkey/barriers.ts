import { type Selection, selects, type StoredEntry } from '../store.js';
import { decodeParked, type ParkedReply, startOfGroup } from './parkings.js';
import { decodeRecord } from './record.js';
import type { ReadContext } from './scan.js';
import { escaped } from './sort-key.js';
import type { Table } from './table.js';

type Reply = [since: string, groups: string[], locks: [string, number, string, string][], parked: ParkedReply];

/** What keeps FIFO groups waiting in one search. Parked entries are read for the groups that the search meets. */
export class Barriers {
  readonly #barriers = new Map<string, number>();
  /** The sequence number of each group's first parked entry. */
  readonly #parked = new Map<string, number>();
  readonly #covered = new Set<string>();
  #hasAllParked = false;
  #covering = Promise.resolve();

  private constructor(
    private readonly context: ReadContext,
    private readonly selection: Selection,
    private readonly tables: readonly Table[],
    /** The tick at which the search began. */
    readonly since: number,
  ) {}

  static async read(context: ReadContext, selection: Selection, tables: readonly Table[], despiteLocks: boolean) {
    const { partition, schema, transaction } = context;
    const json = {
      schema: schema.revision,
      types: despiteLocks ? [] : tables.map(({ key }) => key),
      consumer: escaped(selection.consumer ?? ''),
      // What was parked before its type had groups is listed under none.
      starts: tables.map((table) => startOfGroup(table, '')),
    };
    const [tick, groups, locks, parked] = await partition.run<Reply>('barriers', json, { transaction });
    const barriers = new Barriers(context, selection, tables, Number(tick));
    for (const group of groups) barriers.#barriers.set(group, -Infinity);
    for (const [key, byGroup, ...records] of locks) {
      const versions = records.map((record) => record && decodeRecord(record, schema.tables.get(key)!.type));
      const match = versions.find((version) => version && selects(selection, version));
      if (match) barriers.#bar(match, byGroup && match === versions[0] ? -Infinity : match.sequence);
    }
    barriers.#addParked(parked);
    return barriers;
  }

  /** The sequence number from which on the entries of a group that is covered have to wait. */
  of(group: string): number {
    return this.#barriers.get(group) ?? this.since;
  }

  isBehindParked(group: string, { sequence }: StoredEntry): boolean {
    return sequence >= (this.#parked.get(group) ?? Infinity);
  }

  /** Resolves once the groups of these entries are covered. */
  cover(entries: readonly StoredEntry[]): Promise<void> {
    return (this.#covering = this.#covering.then(async () => {
      if (this.#hasAllParked) return;
      const { partition, schema } = this.context;
      const groups = entries
        .map((entry) => this.#groupOf(entry))
        .filter((group) => this.#covered.size < this.#covered.add(group).size);
      if (groups.length === 0) return;
      const starts = groups.flatMap((group) => this.tables.map((table) => startOfGroup(table, group)));
      this.#addParked(await partition.run<ParkedReply>('parked', { schema: schema.revision, starts }));
    }));
  }

  #addParked([parkings, isAll]: ParkedReply): void {
    const { selection, context } = this;
    this.#hasAllParked = isAll === 1;
    for (const { entry, containerName } of parkings.map((parking) => decodeParked(parking, context.schema))) {
      if (containerName !== selection.consumer && !selects(selection, entry)) continue;
      const group = this.#groupOf(entry);
      this.#parked.set(group, Math.min(entry.sequence, this.#parked.get(group) ?? Infinity));
      this.#bar(entry, entry.sequence);
    }
  }

  #bar(entry: StoredEntry, from: number): void {
    const group = this.#groupOf(entry);
    this.#barriers.set(group, Math.min(from, this.of(group)));
  }

  #groupOf({ type, properties }: StoredEntry): string {
    return this.context.schema.of(type)!.groupOf(properties);
  }
}
