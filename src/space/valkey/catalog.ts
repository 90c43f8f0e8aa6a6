import { randomBytes } from 'node:crypto';
import { SpaceUnitError } from '../../common/errors.js';
import { indexName } from '../../query/path.js';
import type { Path } from '../../query/syntax.js';
import { routingPropertyOf } from '../cluster/routing.js';
import type { Soon } from '../soon.js';
import { MOST_INDEXES } from '../store.js';
import type { SpaceType } from '../types/space-type.js';
import type { TypeRegistry } from '../types/type-registry.js';
import { buildIndexes } from './build-indexes.js';
import { pairsOf, type Partition, Stale } from './partition.js';
import { Schema } from './schema.js';
import { escaped } from './sort-key.js';
import { type IndexDescription, Table } from './table.js';
import { describeType, learnType, type TypeDescription, withIndex } from './type-description.js';

/** Keeps the types of this process and those of a partition in agreement: each side learns what the other declares. */
export class Catalog {
  #schema = new Schema('', new Map());
  #stored = new Map<SpaceType, TypeDescription>();
  readonly #learned = new Set<string>();
  /** The indexes that containers' templates ask for, by type and name. */
  readonly #expected = new Map<SpaceType, Map<string, readonly Path[]>>();
  /** The unique indexes that the entries broke, by type and name. */
  readonly #broken = new Set<string>();
  readonly #written = new Set<SpaceType>();
  #isStale = true;
  #localRevision = -1;
  #syncing: Promise<void> | undefined;

  constructor(
    private readonly partition: Partition,
    private readonly types: TypeRegistry,
  ) {}

  /** Runs `work` under the schema of the moment, and again if the partition has a newer one. */
  async use<T>(work: (schema: Schema) => Soon<T>): Promise<T> {
    for (;;) {
      while (this.#syncing || this.#isStale || this.#localRevision !== this.types.revision) {
        await (this.#syncing ??= this.#sync().finally(() => (this.#syncing = undefined)));
      }
      const schema = this.#schema;
      try {
        return await work(schema);
      } catch (error) {
        if (!(error instanceof Stale)) throw error;
        this.#isStale ||= schema === this.#schema;
      }
    }
  }

  async check(): Promise<void> {
    await this.#exchange(new Map());
    await this.#ask({ empty: this.#rerouted(this.types.all()) }, false);
  }

  reload(): Promise<void> {
    this.#isStale = true;
    return this.use(() => {});
  }

  /** Follows a revision that was heard of. A failure is for the next call to report. */
  notice(revision?: string): void {
    if (revision !== this.#schema.revision) this.reload().catch(() => {});
  }

  /** Comes ahead of a write, which needs its type recorded. */
  introduce(type: SpaceType): void {
    if (this.#stored.has(type)) return;
    this.#written.add(type);
    this.#localRevision = -1;
  }

  expect(type: SpaceType, paths: readonly Path[]): void {
    const expected = this.#expected.get(type) ?? new Map<string, readonly Path[]>();
    if (expected.has(indexName(paths)) || expected.size >= MOST_INDEXES) return;
    this.#expected.set(type, expected.set(indexName(paths), paths));
    this.#localRevision = -1;
  }

  async #sync(): Promise<void> {
    try {
      if (this.#isStale) await this.#exchange(new Map());
      this.#localRevision = this.types.revision;
      const wanted = new Map([...this.types.all()].map((type) => [type, this.#wantedFor(type)]));
      await this.#declare(wanted);
      for (const [type, indexes] of wanted) await this.#build(type, indexes);
    } catch (error) {
      this.#isStale = true;
      if (!(error instanceof Stale)) throw error;
    }
  }

  #wantedFor(type: SpaceType): Wanted[] {
    const expected = [...this.#expected].flatMap(([named, all]) =>
      type.lineage.includes(named.name) ? [...all.values()] : [],
    );
    return [
      ...type.indexes.map(({ paths, unique }) => ({ paths, unique: unique && !this.#broken.has(nameOf(type, paths)) })),
      ...(type.groupPath ? [{ paths: [type.groupPath], unique: false }] : []),
      ...expected.map((paths) => ({ paths, unique: false, optional: true })),
    ];
  }

  async #declare(wanted: ReadonlyMap<SpaceType, readonly Wanted[]>): Promise<void> {
    const changes = new Map<SpaceType, TypeDescription>();
    for (const [type, indexes] of wanted) {
      const stored = this.#stored.get(type);
      if (
        !stored &&
        !this.#written.has(type) &&
        !type.declaredId &&
        !type.class &&
        !type.routingProperty &&
        indexes.length === 0
      )
        continue;
      let description = describeType(type, stored);
      for (const { paths, unique, optional } of indexes) {
        if (!optional || description.indexes.length <= MOST_INDEXES)
          description = withIndex(description, paths, unique);
      }
      if (JSON.stringify(description) !== JSON.stringify(stored)) changes.set(type, description);
    }
    if (changes.size > 0) await this.#exchange(changes);
  }

  /** Whoever wants an index builds it, so one whose builder died is finished by the next. */
  async #build(type: SpaceType, wanted: readonly Wanted[]): Promise<void> {
    const stored = this.#stored.get(type);
    const names = wanted.map(({ paths }) => indexName(paths));
    if (!stored?.indexes.some(({ paths, ready }) => !ready && names.includes(paths.join(', ')))) return;
    const breach = await buildIndexes(this.partition, this.#schema.revision, this.#schema.of(type)!);
    const revise = (index: IndexDescription, number: number): IndexDescription =>
      breach ? { ...index, unique: index.unique && number !== breach.index } : { ...index, ready: true };
    await this.#exchange(new Map([[type, { ...stored, indexes: stored.indexes.map(revise) }]]));
    if (!breach) return;
    this.#broken.add(`${type.name}: ${stored.indexes[breach.index]!.paths.join(', ')}`);
    throw breach.error;
  }

  async #ask(json: object, durable: boolean): Promise<[revision: string, types: string[]]> {
    const [revision, types, occupied] = await this.partition.run<[string, string[], string]>('types', json, {
      durable,
    });
    if (occupied) throw new SpaceUnitError(`The routing property of ${occupied} cannot change while it has entries`);
    return [revision, types];
  }

  /** The keys of those types whose entries would be in the wrong partition under what this process declares. */
  #rerouted(types: Iterable<SpaceType>): string[] {
    if (!this.partition.isOneOfMany) return [];
    const moves = (type: SpaceType): boolean => {
      const stored = this.#stored.get(type);
      return stored !== undefined && (stored.routingProperty ?? stored.idProperty) !== routingPropertyOf(type);
    };
    return [...types].filter(moves).map(({ name }) => escaped(name));
  }

  async #exchange(changes: ReadonlyMap<SpaceType, TypeDescription>): Promise<void> {
    const change = changes.size > 0 && {
      schema: this.#schema.revision,
      revision: randomBytes(9).toString('base64url'),
      types: Object.fromEntries([...changes].map(([type, next]) => [escaped(type.name), JSON.stringify(next)])),
      empty: this.#rerouted(changes.keys()),
    };
    if (!change) this.#isStale = false;
    const [revision, pairs] = await this.#ask(change || {}, changes.size > 0);
    const stored = new Map<SpaceType, TypeDescription>();
    for (const [, json] of pairsOf(pairs)) {
      const description = JSON.parse(json) as TypeDescription;
      if (!this.#learned.has(json)) learnType(this.types, description);
      this.#learned.add(json);
      stored.set(this.types.of(description.typeName), description);
    }
    const tables = [...stored].map(([type, { indexes }]) => new Table(type, indexes));
    this.#stored = stored;
    this.#schema = new Schema(revision, new Map(tables.map((table) => [table.key, table])));
  }
}

interface Wanted {
  readonly paths: readonly Path[];
  readonly unique: boolean;
  readonly optional?: boolean;
}

function nameOf(type: SpaceType, paths: readonly Path[]): string {
  return `${type.name}: ${indexName(paths)}`;
}
