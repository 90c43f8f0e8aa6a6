import { inspect } from 'node:util';
import type { Class } from '../common/decorators.js';
import type { KnownPath, TypeName } from './path-types.js';
import { parsePath, pathOfProperty } from './path.js';
import { QueryError } from './query-error.js';
import { statementOf, seeksId } from './statement.js';
import type { BoundQuery, Condition, Properties } from './syntax.js';

/**
 * Selects entries of one type with an SQL where clause, such as `Processed = ? AND Timestamp < ?`.
 * `T` is what it matches, or `never` if a plain type name does not say. `Paths` are its projections.
 */
export class SQLQuery<T extends object = never, Paths extends string = string> {
  readonly type: string | Class<T>;
  readonly where: string;
  #parameters: unknown[];
  #projections: readonly string[] | undefined;
  #routing: unknown;

  /** @throws QueryError if the clause does not parse. */
  constructor(type: Class<T> | TypeName<T> | string, where = '', ...parameters: unknown[]) {
    if (typeof type !== 'function' && (typeof type !== 'string' || type === '')) {
      throw new QueryError(`A query needs a class or a type name, not ${inspect(type)}`);
    }
    if (typeof where !== 'string') throw new QueryError(`A where clause is text, not ${inspect(where)}`);
    statementOf(where);
    this.type = type;
    this.where = where;
    this.#parameters = parameters;
  }

  /** The values of the `?` marks, in order. */
  get parameters(): readonly unknown[] {
    return this.#parameters;
  }

  /** The paths that results are cut down to, or undefined for whole entries. */
  get projections(): readonly Paths[] | undefined {
    return this.#projections as Paths[] | undefined;
  }

  /** Gives one `?` its value. The first is number 1. */
  setParameter(index: number, value: unknown): this {
    const count = statementOf(this.where).parameterCount;
    if (!Number.isInteger(index) || index < 1 || index > count) {
      throw new QueryError(`There is no parameter ${inspect(index)}: the query has ${count}, counted from 1`);
    }
    this.#parameters[index - 1] = value;
    return this;
  }

  setParameters(...values: unknown[]): this {
    this.#parameters = values;
    return this;
  }

  /** The value whose partition the query is kept to, if any. */
  get routing(): unknown {
    return this.#routing;
  }

  /** Keeps the query to the partition of a routing value. It adds no condition. */
  setRouting(value: unknown): this {
    this.#routing = value ?? undefined;
    return this;
  }

  /** Cuts results down to these paths. With none, entries are whole again. */
  setProjections<Path extends string>(
    ...paths: KnownPath<[T] extends [never] ? unknown : T, Path>[]
  ): SQLQuery<T, Path> {
    for (const path of paths) parsePath(path);
    this.#projections = paths.length > 0 ? paths : undefined;
    return this as SQLQuery<T> as SQLQuery<T, Path>;
  }
}

export function bindQuery(query: SQLQuery<object>, idProperties: readonly string[] = []): BoundQuery {
  const bound = statementOf(query.where).bind(query.parameters, idProperties);
  return query.routing === undefined ? bound : { ...bound, routing: query.routing };
}

/** Matches the entries that equal a template in each property that is not null or undefined there. */
export function bindTemplate(properties: Properties, idProperties: readonly string[] = []): BoundQuery {
  const conditions: Condition[] = [];
  for (const name of Object.keys(properties)) {
    const value = properties[name];
    if (value == null) continue;
    const path = pathOfProperty(name);
    conditions.push({ kind: 'compare', path, operator: '=', value, coerce: !seeksId(path, [value], idProperties) });
  }
  return { condition: { kind: 'and', conditions }, groupBy: [], orderBy: [], offset: 0, limit: Infinity };
}
