import { randomBytes } from 'node:crypto';
import { SpaceUnitError } from '../../../common/errors.js';
import { indexName, pathOfProperty } from '../../../query/path.js';
import type { Path } from '../../../query/syntax.js';
import type { MaybePromise } from '../../../common/maybe-promise.js';
import { MOST_INDEXES } from '../store.js';
import type { SpaceType } from '../../entries/types/space-type.js';
import type { TypeRegistry } from '../../entries/types/type-registry.js';
import { buildIndexes } from './build-indexes.js';
import { reportKeyedBy } from './keyed-by.js';
import { pairsOf, type Partition, Stale } from './partition.js';
import { Schema } from './schema.js';
import { ShapeList } from './shape-list.js';
import { escaped } from './sort-key.js';
import { type IndexDescription, SHAPE_PATH, Table } from './table.js';
import {
  describeType,
  learnType,
  objectionTo,
  parseDescription,
  type TypeDescription,
  withIndex,
} from './type-description.js';

/** Keeps the types of this process and those of a partition in agreement: each side learns what the other declares. */
export class Catalog {
  #schema = new Schema('', new Map());
  #stored = new Map<SpaceType, TypeDescription>();
  /** For each type without a recorded id, the properties by which the partition has ever keyed an entry. */
  readonly #keyedBy = new Map<SpaceType, readonly string[]>();
  readonly #learned = new Set<string>();
  /** The indexes that containers' templates ask for, by type and name. */
  readonly #expected = new Map<SpaceType, Map<string, readonly Path[]>>();
  /** The unique indexes that the entries broke, by type and name. */
  readonly #broken = new Set<string>();
  readonly #written = new Set<SpaceType>();
  readonly #shapes: ShapeList;
  #isStale = true;
  #localRevision = -1;
  #syncing: Promise<void> | undefined;

  constructor(
    private readonly partition: Partition,
    private readonly types: TypeRegistry,
  ) {
    this.#shapes = new ShapeList(partition, types);
  }

  /** Runs `work` under the schema of the moment, and again if the partition has a newer one. */
  async use<T>(work: (schema: Schema) => MaybePromise<T>): Promise<T> {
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
    await this.#ask({}, this.types.all(), false);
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
    // Even if it is recorded, as a server may come back without that.
    this.#written.add(type);
    if (!this.#stored.has(type)) this.#localRevision = -1;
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
      for (const type of this.types.all()) await this.#shapes.record(type, this.#stored.has(type));
      const wanted = new Map([...this.types.all()].map((type) => [type, this.#wantedFor(type)]));
      await this.#declare(wanted);
      for (const [type, indexes] of wanted) await this.#build(type, indexes);
    } catch (error) {
      this.#isStale = true;
      if (!(error instanceof Stale)) throw error;
    }
  }

  #wantedFor(type: SpaceType): Wanted[] {
    const expected = [...this.#expected].flatMap(([named, all]) => (type.isA(named) ? [...all.values()] : []));
    return [
      ...type.indexes.map(({ paths, unique }) => ({ paths, unique: unique && !this.#broken.has(nameOf(type, paths)) })),
      // The planner finds the entry of a compound id through its parts.
      ...(type.declaredId && !type.idProperty ? [{ paths: type.declaredId.map(pathOfProperty), unique: false }] : []),
      ...(type.groupPath ? [{ paths: [type.groupPath], unique: false }] : []),
      ...(type.history?.earlier.size ? [{ paths: [SHAPE_PATH], unique: false }] : []),
      ...expected.map((paths) => ({ paths, unique: false, optional: true })),
    ];
  }

  async #declare(wanted: ReadonlyMap<SpaceType, readonly Wanted[]>): Promise<void> {
    const changes = new Map<SpaceType, TypeDescription>();
    for (const [type, indexes] of wanted) {
      const stored = this.#stored.get(type);
      const isDeclared = type.declaredId || type.class || type.routingProperty || indexes.length > 0;
      // A type that was merely named in a query is not worth recording.
      if (!stored && !isDeclared && !this.#written.has(type)) continue;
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

  /** Throws, having changed nothing, if one of the types has entries that its declaration would put out of place. */
  async #ask(json: object, types: Iterable<SpaceType>, durable: boolean): Promise<Answer> {
    const objections = new Map<string, string>();
    for (const type of types) {
      const stored = this.#stored.get(type);
      const objection = stored && objectionTo(type, stored, this.#keyedBy.get(type)!, this.partition.isOneOfMany);
      if (objection) objections.set(escaped(type.name), objection);
    }
    const answer = await this.partition.run<Answer>('types', { ...json, empty: [...objections.keys()] }, { durable });
    const [, , occupied] = answer;
    if (occupied) throw new SpaceUnitError(objections.get(occupied)!);
    return answer;
  }

  async #exchange(changes: ReadonlyMap<SpaceType, TypeDescription>): Promise<void> {
    const change = changes.size > 0 && {
      schema: this.#schema.revision,
      revision: randomBytes(9).toString('base64url'),
      types: Object.fromEntries([...changes].map(([type, next]) => [escaped(type.name), JSON.stringify(next)])),
    };
    if (!change) this.#isStale = false;
    const [revision, pairs, , keyed] = await this.#ask(change || {}, changes.keys(), changes.size > 0);
    const stored = new Map<SpaceType, TypeDescription>();
    const tables = new Map<string, Table>();
    for (const [key, json] of pairsOf(pairs)) {
      const description = parseDescription(json);
      const type = this.types.of(description.typeName);
      type.isPartitioned = this.partition.isOneOfMany;
      const [, properties, hasEntries] = (!description.idProperty && keyed.find(([name]) => name === key)) || [];
      const keyedBy = properties?.split(',').slice(0, -1) ?? [];
      this.#keyedBy.set(type, keyedBy);
      reportKeyedBy(type, this.partition, hasEntries ? keyedBy : []);
      if (!this.#learned.has(json)) learnType(this.types, description);
      this.#learned.add(json);
      stored.set(type, description);
      const keyProperty = description.idProperty ? type.idProperty : keyedBy.length === 1 ? keyedBy[0] : undefined;
      tables.set(key, new Table(type, description.indexes, keyProperty));
    }
    this.#stored = stored;
    this.#schema = new Schema(revision, tables);
  }
}

type Answer = [
  revision: string,
  types: string[],
  occupied: string,
  keyed: [type: string, properties: string, hasEntries: number][],
];

interface Wanted {
  readonly paths: readonly Path[];
  readonly unique: boolean;
  readonly optional?: boolean;
}

function nameOf(type: SpaceType, paths: readonly Path[]): string {
  return `${type.name}: ${indexName(paths)}`;
}
