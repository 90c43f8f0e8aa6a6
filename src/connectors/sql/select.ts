import { SpaceUnitError } from '../../common/errors.js';
import { usualIdAmong } from '../../query/ids.js';
import type { Mapping } from '../mapping.js';
import type { Load, LoadedType } from '../tables.js';
import type { ResultColumn, SqlDialect } from './dialect.js';
import { type Sql, sql } from './kysely.js';

/** A user's text goes in parentheses, for its OR, and ends its line, for its comment. */
export const enclosed = (text: string): Sql => sql.raw(`(${text}${/--|#/.test(text) ? '\n' : ''})`);

export function selectOf({ path, query, where }: Mapping, type: LoadedType, slice?: Sql): Sql {
  const conditions = [where, type.where].flatMap((text) => (text ? [enclosed(text)] : [])).concat(slice ?? []);
  const own = query?.replace(/;$/, '');
  if (own && conditions.length === 0) return sql.raw(own);
  const all = sql`select * from ${own ? sql`${enclosed(own)} as q` : sql.id(...path)}`;
  return conditions.length > 0 ? sql`${all} where ${sql.join(conditions, sql` and `)}` : all;
}

/** For its columns alone. */
export function withoutRows(select: Sql): Sql {
  return sql`select * from (${select}\n) as q limit 0`;
}

/** The condition for this partition's rows, if the database can tell them. It also checks the columns' names. */
export function sliceOf(
  mapping: Mapping,
  { routingProperty, partitionNumber, numberOfPartitions }: Load,
  columns: readonly ResultColumn[],
  dialect: SqlDialect,
): Sql | undefined {
  const names = columns.map(({ name }) => name);
  const twice = names.find((name, at) => names.indexOf(name) !== at);
  if (twice !== undefined)
    throw new SpaceUnitError(`It has two columns "${twice}". Leave one out, or rename it with AS`);
  const missing = mapping.columns.find(({ name }) => !names.includes(name));
  if (missing) throw new SpaceUnitError(`It has no column "${missing.name}". There are: ${names.join(', ')}`);
  const property = routingProperty ?? usualIdAmong(names.map((name) => mapping.propertyOf(name)));
  const routing = columns.find(({ name }) => mapping.propertyOf(name) === property);
  if (numberOfPartitions === 1 || !routing?.isInteger || !mapping.keepsIntegers(routing.name)) return undefined;

  const key = sql.id(routing.name);
  const conditions = [
    sql`abs(${key} % ${sql.lit(numberOfPartitions)}) = ${sql.lit(partitionNumber - 1)}`,
    // These are judged on arrival: rows to be reported, and the integers that have no absolute value of their width.
    dialect.isNoInteger(key),
    sql`${key} = -2147483648`,
    sql`${key} not between -9223372036854775807 and 9223372036854775807`,
  ];
  return sql`(${sql.join(conditions, sql` or `)})`;
}
