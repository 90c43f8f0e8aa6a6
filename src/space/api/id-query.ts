import type { Class } from '../../common/decorators.js';
import { list } from '../../common/options.js';
import { type IdSource, USUAL_IDS } from '../../query/ids.js';
import type { KnownPath, TypeName } from '../../query/path-types.js';
import { parsePath } from '../../query/path.js';
import { SQLQuery } from '../../query/sql-query.js';
import { checkedId } from '../entries/identity.js';
import type { SpaceType } from '../entries/types/space-type.js';

/** A compound id may also be an object with its properties. */
export type IdLike = IdSource | readonly IdSource[] | Readonly<Record<string, IdSource>>;

/** What `IdQuery` and `IdsQuery` share. `T` and `Paths` are as in an SQLQuery. */
export abstract class QueryByIds<T extends object = never, Paths extends string = string> {
  #projections: readonly string[] | undefined;

  constructor(
    readonly type: Class<T> | TypeName<T> | string,
    readonly ids: readonly IdLike[],
    readonly routing: unknown,
  ) {}

  get projections(): readonly Paths[] | undefined {
    return this.#projections as Paths[] | undefined;
  }

  protected project(paths: readonly string[]): unknown {
    for (const path of paths) parsePath(path);
    this.#projections = paths.length > 0 ? paths : undefined;
    return this;
  }
}

/** Selects the entry with an id. A routing value keeps the search to its partition. */
export class IdQuery<T extends object = never, Paths extends string = string> extends QueryByIds<T, Paths> {
  constructor(type: Class<T> | TypeName<T> | string, id: IdLike, routing?: unknown) {
    super(type, [id], routing);
  }

  getId(): IdLike {
    return this.ids[0]!;
  }

  setProjections<Path extends string>(...paths: KnownPath<[T] extends [never] ? unknown : T, Path>[]) {
    return this.project(paths) as IdQuery<T, Path>;
  }
}

/** Selects the entries with some ids. `routing` is one value for all, or an array with one for each. */
export class IdsQuery<T extends object = never, Paths extends string = string> extends QueryByIds<T, Paths> {
  constructor(type: Class<T> | TypeName<T> | string, ids: readonly IdLike[], routing?: unknown) {
    super(type, list('ids', ids), routing);
  }

  getIds(): readonly IdLike[] {
    return this.ids;
  }

  setProjections<Path extends string>(...paths: KnownPath<[T] extends [never] ? unknown : T, Path>[]) {
    return this.project(paths) as IdsQuery<T, Path>;
  }
}

interface Clause {
  readonly where: string;
  readonly parameters: readonly unknown[];
}

/** The same as a query, for the calls that take any template. */
export function asSqlQuery(byIds: QueryByIds<object>, type: SpaceType): SQLQuery<object> {
  const { ids, routing } = byIds;
  for (const id of ids) checkedId(id, type.declaredId, type.name);
  const { routingProperty } = type;
  // No one partition has them all, and others may have entries with the same ids.
  const isSpread = Array.isArray(routing) && routingProperty !== undefined && ids.length > 0;
  const routed = (id: IdLike, place: number): Clause => {
    const value = (routing as unknown[])[place];
    return joined('AND', [havingIds([id], type), ...(value == null ? [] : [equal(routingProperty!, value)])]);
  };
  const { where, parameters } = isSpread ? joined('OR', ids.map(routed)) : havingIds(ids, type);
  const query = new SQLQuery<object>(byIds.type, where, ...parameters);
  return query.setRouting(Array.isArray(routing) ? undefined : routing).setProjections(...(byIds.projections ?? []));
}

function havingIds(ids: readonly IdLike[], { declaredId }: SpaceType): Clause {
  const among = (property: string): Clause =>
    ids.length === 1 ? equal(property, ids[0]) : { where: `${quoted(property)} IN (?)`, parameters: [ids] };
  if (!declaredId) {
    const absent = (property: string): Clause => ({ where: `${property} IS NULL`, parameters: [] });
    return joined(
      'OR',
      USUAL_IDS.map((name, place) => joined('AND', [...USUAL_IDS.slice(0, place).map(absent), among(name)])),
    );
  }
  if (declaredId.length === 1 || ids.length === 0) return among(declaredId[0]!);
  const partsOf = (id: IdLike): Clause[] =>
    declaredId.map((name, place) => equal(name, Reflect.get(Object(id), Array.isArray(id) ? place : name)));
  return joined(
    'OR',
    ids.map((id) => joined('AND', partsOf(id))),
  );
}

function equal(property: string, value: unknown): Clause {
  return { where: `${quoted(property)} = ?`, parameters: [value] };
}

function joined(operator: 'AND' | 'OR', clauses: readonly Clause[]): Clause {
  if (clauses.length === 1) return clauses[0]!;
  return {
    where: clauses.map(({ where }) => `(${where})`).join(` ${operator} `),
    parameters: clauses.flatMap(({ parameters }) => parameters),
  };
}

function quoted(property: string): string {
  return `\`${property.replaceAll('`', '``')}\``;
}
