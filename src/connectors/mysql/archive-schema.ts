import { EntryRejectedError } from '../../common/faults.js';
import { digest, EXPIRY } from '../shared/archive-layout.js';
import { type ColumnChange, isConverted, type TableChange } from '../sql/archive/dialect.js';
import { ids, type Sql, sql } from '../sql/kysely.js';
import type { MysqlSession } from './session.js';

/** Leads the name of a column that is about to replace another. */
const COPY = '_spaceunit_copy_';

/** `exact` is the collation that tells all text apart. */
export async function changeTable(session: MysqlSession, change: TableChange, exact: string): Promise<void> {
  const { path, isNew, key, columns } = change;
  const table = sql.id(...path);
  const typeOf = ({ name, type }: ColumnChange): Sql => {
    const collation = key.includes(name) ? ` collate ${exact}` : '';
    return sql.raw(/^(varchar|\w+text)/.test(type) ? `${type} character set utf8mb4${collation}` : type);
  };
  const definitionOf = (column: ColumnChange): Sql => {
    const { name, stored, comment } = column;
    const constraint = stored?.isRequired ? sql`not null` : sql``;
    return sql`${sql.id(name)} ${typeOf(column)} ${constraint} comment ${sql.lit(comment)}`;
  };
  const primaryKey = sql`primary key (${ids(key)})`;
  const indexes = columns.some(({ name, stored }) => name === EXPIRY && !stored)
    ? [sql`index (${sql.id(EXPIRY)})`]
    : [];
  if (isNew) {
    const parts = [...columns.map(definitionOf), primaryKey, ...indexes];
    await session.run(sql`create table ${table} (${sql.join(parts)}) engine = InnoDB`);
    return;
  }

  // MODIFY cannot turn values into JSON. A generated copy can, and keeps up with other writers until it takes over.
  const copied = columns.filter((column) => isConverted(column) && column.type !== 'double');
  const copyOf = ({ stored }: ColumnChange) => sql.id(COPY + digest(stored!.name));
  const alter = (parts: readonly Sql[]) => session.run(sql`alter table ${table} ${sql.join(parts)}`);
  if (copied.length > 0) {
    await refuseIndexed(session, table, copied, key);
    await dropCopies(session, table);
    await alter(copied.map((one) => sql`add column ${copyOf(one)} ${typeOf(one)} as (${asJson(one)}) stored`));
  }
  const parts = columns.map((column) => {
    if (!column.stored) return sql`add column ${definitionOf(column)}`;
    const old = sql.id(column.stored.name);
    if (!copied.includes(column)) return sql`change column ${old} ${definitionOf(column)}`;
    return sql`drop column ${old}, change column ${copyOf(column)} ${definitionOf(column)}`;
  });
  if (copied.some(({ name }) => key.includes(name))) parts.push(sql`drop primary key, add ${primaryKey}`);
  try {
    await alter([...parts, ...indexes.map((index) => sql`add ${index}`)]);
  } catch (error) {
    if (copied.length > 0) await dropCopies(session, table);
    throw error;
  }
}

/** Dropping a column would take it out of the user's indexes, and say nothing. */
async function refuseIndexed(
  session: MysqlSession,
  table: Sql,
  copied: readonly ColumnChange[],
  key: readonly string[],
) {
  for (const { Key_name, Column_name } of await session.run(sql`show index from ${table}`)) {
    const column = copied.find(({ stored }) => stored!.name === Column_name);
    if (!column || (Key_name === 'PRIMARY' && key.includes(column.name))) continue;
    throw new EntryRejectedError(`the index "${String(Key_name)}" depends on the type of "${column.name}"`);
  }
}

/** A crash may have left some too. */
async function dropCopies(session: MysqlSession, table: Sql): Promise<void> {
  const names = (await session.run(sql`show columns from ${table}`)).map(({ Field }) => Field as string);
  const drops = names.filter((name) => name.startsWith(COPY)).map((name) => sql`drop column ${sql.id(name)}`);
  if (drops.length > 0) await session.run(sql`alter table ${table} ${sql.join(drops)}`);
}

/** Each value as it would have been written, had the column held JSON from the start. */
function asJson({ stored, storedKind }: ColumnChange): Sql {
  const column = sql.id(stored!.name);
  if (storedKind === 'text') return sql`json_quote(${column})`;
  if (storedKind === 'boolean') return sql`case ${column} when 1 then 'true' when 0 then 'false' end`;
  if (storedKind === 'date') return sql`concat('"', replace(cast(${column} as char), ' ', 'T'), 'Z"')`;
  return sql`cast(${column} as char)`;
}
