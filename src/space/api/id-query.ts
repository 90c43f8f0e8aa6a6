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

/** The same as a query, for the calls that take any template. */
export function asSqlQuery(byIds: QueryByIds<object>, { declaredId, name }: SpaceType): SQLQuery<object> {
  const { ids, routing } = byIds;
  const keys = ids.map((id) => checkedId(id, declaredId, name));
  const [test, value] = ids.length === 1 ? ['= ?', ids[0]] : ['IN (?)', ids];
  let [clauses, parameters]: [string[], unknown[]] = [[], []];
  if (!declaredId) {
    const absent = (count: number) => USUAL_IDS.slice(0, count).map((property) => `${property} IS NULL`);
    clauses = USUAL_IDS.map((property, place) => [...absent(place), `${property} ${test}`].join(' AND '));
    parameters = USUAL_IDS.map(() => value);
  } else if (declaredId.length === 1 || ids.length === 0) {
    [clauses, parameters] = [[`${quoted(declaredId[0]!)} ${test}`], [value]];
  } else {
    clauses = keys.map(() => declaredId.map((property) => `${quoted(property)} = ?`).join(' AND '));
    parameters = ids.flatMap((id) =>
      declaredId.map((part, place): unknown => Reflect.get(Object(id), Array.isArray(id) ? place : part)),
    );
  }
  const query = new SQLQuery<object>(byIds.type, clauses.join(' OR '), ...parameters);
  return query.setRouting(Array.isArray(routing) ? undefined : routing).setProjections(...(byIds.projections ?? []));
}

function quoted(property: string): string {
  return `\`${property.replaceAll('`', '``')}\``;
}
