import pg from 'pg';
import { EntryRejectedError } from '../../common/faults.js';
import { digest, EXPIRY, OWN_TABLE } from '../shared/archive-layout.js';
import { ValueError } from '../shared/values.js';
import type { ArchiveDialect, ColumnChange, TableChange } from '../sql/archive/dialect.js';
import { isNumber, type Kind } from '../sql/archive/kinds.js';
import { SKIPPED } from '../sql/dialect.js';
import { foldAscii } from '../sql/archive/names.js';
import type { SqlSettings } from '../sql/dialect.js';
import { ids, type Sql, sql } from '../sql/kysely.js';
import { dialect } from './dialect.js';
import { compile, type PostgresSession } from './session.js';

const TYPES: Readonly<Record<Kind, string>> = {
  boolean: 'boolean',
  integer: 'bigint',
  long: 'bigint',
  double: 'numeric',
  decimal: 'numeric',
  text: 'text',
  date: 'timestamp with time zone',
  bytes: 'bytea',
  json: 'jsonb',
};

/** The server cuts a longer name short. */
const NAME_BYTES = 63;
/** An entry of an index has room for 2,704. */
const KEY_BYTES = 2600;

const isShort = (name: string): boolean => Buffer.byteLength(name) <= NAME_BYTES;

function twin(name: string): string {
  const { read } = new TextEncoder().encodeInto(name, new Uint8Array(NAME_BYTES - 9));
  return `${name.slice(0, read)}_${digest(name)}`;
}

const hasCode = (error: unknown, code: string): boolean => error instanceof pg.DatabaseError && error.code === code;

export function archiveDialect(settings: SqlSettings): ArchiveDialect<PostgresSession> {
  return {
    sql: dialect(settings),
    naming: {
      ignoresCase: false,
      fold: foldAscii,
      // The catalog comes first in the search path.
      table: (name) => (isShort(name) && !name.startsWith('pg_') && foldAscii(name) !== OWN_TABLE ? name : twin(name)),
      column: (name) => (isShort(name) && !/^([xc]m(in|ax)|ctid|tableoid|)$/.test(name) ? name : twin(name)),
      twin,
    },
    mostColumns: 1600,
    undoesChanges: true,
    keepsAnyFloat: true,
    typeFor: (kind) => TYPES[kind],
    checkText(text) {
      if (text.includes('\0')) throw new ValueError("holds a NUL, which PostgreSQL's text cannot");
    },
    checkJson(text, type) {
      if (type !== 'jsonb' || !/\\u|-0\.0/.test(text)) return;
      const plain = text.replace(/\\[^u]/g, '');
      if (/\\u(0000|d[89a-f])/.test(plain) || /-0\.0\b/.test(plain.replace(/"[^"]*"/g, ''))) {
        throw new ValueError('holds a NUL, half of a surrogate pair or -0, which jsonb cannot');
      }
    },
    checkKey(text, parts) {
      const most = Math.floor(KEY_BYTES / parts);
      if (3 * text.length > most && Buffer.byteLength(text) > most) {
        throw new ValueError(`is longer than the ${most} bytes that a key has room for`);
      }
    },

    // The server ends the wait of a client that has given up, and the transaction of one that is frozen.
    begin: (timeout, table) => [
      sql`begin isolation level read committed; set local lock_timeout = ${sql.lit(timeout)};
        set local idle_in_transaction_session_timeout = '1min';
        ${table === undefined ? sql`` : sql`select pg_advisory_xact_lock(${sql.lit(lockOf(table))})`}`,
    ],
    checkDeferred: sql`set constraints all immediate`,
    isDeadlock: (error) => hasCode(error, '40P01'),
    isDenied: (error) => hasCode(error, '42501'),

    // Reading pg_class brings the session's cache of names up to date.
    findTable: (path) => sql`select 1 from pg_class where oid = to_regclass(${compile(sql.id(...path)).sql})`,
    tablesWith: (column) => sql`select relname as name from pg_class join pg_attribute on attrelid = pg_class.oid
      where attname = ${column} and relkind in ('r', 'p') and not relispartition and pg_table_is_visible(pg_class.oid)`,
    async change(session, change) {
      await session.run(sql.join([sql`set local statement_timeout = 0`, ...statementsFor(change)], sql`; `));
    },
    async bulkInsert(session, path, names, rows) {
      const taken = await session.copy(sql`copy ${sql.id(...path)} (${ids(names)}) from stdin`, copyData(rows));
      if (taken < rows.length) throw new EntryRejectedError(SKIPPED);
    },
    async deleteSome(session, path, condition, most) {
      const table = sql.id(...path);
      // Partitions repeat each other's ctids, so the condition is tested again.
      const some = sql`array(select ctid from ${table} where ${condition} limit ${sql.lit(most)})`;
      return (await session.run(sql`delete from ${table} where ctid = any(${some}) and ${condition} returning 1`))
        .length;
    },
  };
}

const lockOf = (table: string): number => Number.parseInt(`5370${digest(table)}`, 16);

function statementsFor({ path, isNew, key, columns }: TableChange): Sql[] {
  const table = sql.id(...path);
  const definitionOf = ({ name, type }: ColumnChange) => sql`${sql.id(name)} ${sql.raw(type)}`;
  const alterations = columns.flatMap((column) => {
    const { name, type, stored } = column;
    if (!stored) return [sql`add column ${definitionOf(column)}`];
    return stored.type === type ? [] : [sql`alter ${sql.id(name)} type ${sql.raw(type)} using ${converted(column)}`];
  });
  const definition = isNew
    ? sql`create table ${table} (${sql.join(columns.map(definitionOf))}, primary key (${ids(key)}))`
    : sql`alter table ${table} ${sql.join(alterations)}`;
  const addsExpiry = columns.some(({ name, stored }) => name === EXPIRY && !stored);
  return [
    ...(alterations.length > 0 ? [definition] : []),
    ...columns.map(({ name, comment }) => sql`comment on column ${sql.id(...path, name)} is ${sql.lit(comment)}`),
    ...(addsExpiry ? [sql`create index on ${table} (${sql.id(EXPIRY)})`] : []),
  ];
}

/** Each value becomes what it would have been, had the column been this wide from the start. */
function converted({ name, kind, storedKind }: ColumnChange): Sql {
  const column = sql.id(name);
  if (kind !== 'json') return column;
  // This fails on NaN, which to_jsonb would turn into text.
  if (isNumber(storedKind!)) return sql`${column}::text::jsonb`;
  if (storedKind !== 'date') return sql`to_jsonb(${column})`;
  return sql`to_jsonb(to_char(${column} at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'))`;
}

const ESCAPES: Readonly<Record<string, string>> = { '\\': '\\\\', '\t': '\\t', '\n': '\\n', '\r': '\\r' };
const SPECIAL = /[\\\t\n\r]/;
const CHUNK_LENGTH = 2 ** 16;

/** COPY's text format, in chunks, so that the server starts on the first while the next are made. */
function* copyData(rows: readonly unknown[][]): Generator<Buffer> {
  let text = '';
  for (const row of rows) {
    for (let at = 0; at < row.length; at++) text += (at > 0 ? '\t' : '') + fieldOf(row[at]);
    text += '\n';
    if (text.length < CHUNK_LENGTH) continue;
    yield Buffer.from(text);
    text = '';
  }
  yield Buffer.from(text);
}

function fieldOf(cell: unknown): string {
  if (typeof cell !== 'string') return cell == null ? '\\N' : `\\\\x${(cell as Buffer).toString('hex')}`;
  return SPECIAL.test(cell) ? cell.replace(/[\\\t\n\r]/g, (character) => ESCAPES[character]!) : cell;
}
