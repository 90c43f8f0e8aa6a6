import { SetupError } from '../../common/faults.js';
import type { TablePath } from '../mapping.js';
import { digest, EXPIRY, OWN_TABLE } from '../shared/archive-layout.js';
import { bytesIn, chunksOf } from '../shared/chunks.js';
import { ValueError } from '../shared/values.js';
import type { ArchiveDialect } from '../sql/archive/dialect.js';
import type { Kind } from '../sql/archive/kinds.js';
import type { SqlSettings } from '../sql/dialect.js';
import { ids, sql } from '../sql/kysely.js';
import { MOST_BYTES } from '../sql/statements.js';
import { changeTable } from './archive-schema.js';
import { dialect } from './dialect.js';
import { compile, type MysqlSession } from './session.js';

/** MySQL's own `decimal` has too few digits for every double. */
const TYPES: Readonly<Record<Kind, string>> = {
  boolean: 'tinyint(1)',
  integer: 'bigint',
  long: 'bigint',
  double: 'double',
  decimal: 'json',
  text: 'longtext',
  date: 'datetime(3)',
  bytes: 'longblob',
  json: 'json',
};

const NAME_LENGTH = 64;
/** InnoDB's 3,072 bytes, at four to a character. */
const KEY_LENGTH = 768;
const MARIADB_JSON_DEPTH = 31;

/** MySQL 8.4 stores this number in JSON as its neighbour. */
const PROBE = '-1.1030161663305387';

const NUMBER = /-?\d[\d.]*(?:e[+-]?\d+)?/g;
const TOKEN = new RegExp(`\\\\.|"|${NUMBER.source}`, 'g');

const BEYOND_BMP = /[\u{10000}-\u{10ffff}]/gu;
const isName = (name: string): boolean => name.length <= NAME_LENGTH && /\S$/.test(name) && name.search(BEYOND_BMP) < 0;
const twin = (name: string): string => `${name.replace(BEYOND_BMP, '_').slice(0, NAME_LENGTH - 9)}_${digest(name)}`;
/** Letter by letter, as the server does it. */
const fold = (name: string): string => name.replace(/./gs, (letter) => letter.toLowerCase()[0]!);

const hasNumber = (error: unknown, ...numbers: number[]): boolean =>
  numbers.includes((error as { errno: number }).errno);

const isTable = (path: TablePath) =>
  sql`table_schema = ${path.length > 1 ? path[0] : sql`database()`} and table_name = ${path.at(-1)}`;

export function archiveDialect(settings: SqlSettings): ArchiveDialect<MysqlSession> {
  let isMariadb = false;
  let roundsJson = false;
  return {
    sql: dialect(settings),
    naming: {
      ignoresCase: true,
      fold,
      table: (name) => (isName(name) && fold(name) !== OWN_TABLE ? name : twin(name)),
      column: (name) => (isName(name) && !/^(db_(row_id|trx_id|roll_ptr)|fts_doc_id)$/i.test(name) ? name : twin(name)),
      twin,
    },
    mostColumns: 1017,
    async learn(session) {
      const [server] = await session.run(
        sql`select version() as version, json_extract(${sql.lit(PROBE)}, '$') as probe`,
      );
      isMariadb = String(server!.version).includes('MariaDB');
      roundsJson = server!.probe !== PROBE;
    },
    async checkTable(session, path) {
      const [unsafe] = await session.run(sql`select engine as name
        from information_schema.tables join information_schema.engines using (engine)
        where ${isTable(path)} and transactions = 'NO'`);
      if (!unsafe) return;
      throw new SetupError(
        `The table "${path.join('.')}" is in ${String(unsafe.name)}, which has no transactions. Move it to InnoDB.`,
      );
    },
    typeFor(kind, keyParts) {
      const type = TYPES[kind];
      if (keyParts > 0 && type !== 'bigint') {
        return `varchar(${Math.floor(KEY_LENGTH / keyParts) - (kind === 'text' ? 0 : 1)})`;
      }
      return type === 'json' && roundsJson ? 'mediumtext' : type;
    },
    checkJson(text, type) {
      if (/\\ud[89a-f]/.test(text.replaceAll('\\\\', ''))) throw new ValueError('holds half of a surrogate pair');
      if (type !== 'json') return;
      const bare = text.replace(/\\./g, '').replace(/"[^"]*"/g, '');
      if (isMariadb) return checkDepth(bare);
      const altered = bare.match(NUMBER)?.find((number) => isAlteredInJson(number, roundsJson));
      if (altered) throw new ValueError(`holds the number ${altered}, which this server's JSON would round`);
    },
    exactJson(text) {
      if (isMariadb || !/[\d.]{16}|\de/.test(text)) return text;
      let isInText = false;
      return text.replace(TOKEN, (token) => {
        if (token === '"') isInText = !isInText;
        return !isInText && isAlteredInJson(token, false) ? `"${token}"` : token;
      });
    },

    // The server ends the session of a client that is frozen, and with it the lock.
    begin: (timeout, table) =>
      table === undefined
        ? [sql`begin`]
        : [
            sql`set wait_timeout = 60, lock_wait_timeout = ${sql.lit(Math.ceil(timeout / 1000))}`,
            sql`do get_lock(sha2(concat(database(), ${sql.lit(` spaceunit ${digest(table)}`)}), 224), 31536000)`,
            sql`begin`,
          ],
    unlock: sql`set wait_timeout = default, @spaceunit_locks = release_all_locks()`,
    isDeadlock: (error) => hasNumber(error, 1213),
    isDenied: (error) => hasNumber(error, 1044, 1142, 1143),

    findTable: (path) => sql`select 1 from information_schema.tables where ${isTable(path)}`,
    tablesWith: (column) => sql`select table_name as name
      from information_schema.columns join information_schema.tables using (table_schema, table_name)
      where table_schema = database() and column_name = ${column} and table_type = 'BASE TABLE'`,
    change: (session, change) => changeTable(session, change, isMariadb ? 'utf8mb4_nopad_bin' : 'utf8mb4_0900_bin'),
    // LOAD DATA LOCAL is off by default, and turns errors into warnings.
    async bulkInsert(session, path, names, rows) {
      const head = compile(sql`insert into ${sql.id(...path)} (${ids(names)}) values `).sql;
      for (const chunk of chunksOf(rows, MOST_BYTES, bytesIn, () => true)) {
        await session.run({ sql: head + chunk.map((row) => `(${row.map(literalOf).join()})`).join(), parameters: [] });
      }
    },
    async deleteSome(session, path, condition, most) {
      await session.run(
        sql`delete from ${sql.id(...path)} where ${condition} order by ${sql.id(EXPIRY)} limit ${sql.lit(most)}`,
      );
      return Number((await session.run(sql`select row_count() as n`))[0]!.n);
    },
  };
}

/** Whether a backslash escapes depends on the server's mode, so text that has one goes in hex. */
function literalOf(cell: unknown): string {
  if (typeof cell !== 'string') return cell == null ? 'null' : `x'${(cell as Buffer).toString('hex')}'`;
  if (!/['\\]/.test(cell)) return `'${cell}'`;
  return cell.includes('\\') ? `_utf8mb4 x'${Buffer.from(cell).toString('hex')}'` : `'${cell.replaceAll("'", "''")}'`;
}

/** What is no integer of 64 bits becomes a double. */
function isAlteredInJson(number: string, roundsJson: boolean): boolean {
  // Any parser is right on so few digits.
  if (number.length < 17 && !number.includes('e')) return false;
  if (/^-?\d+$/.test(number) && BigInt(number) >= -(2n ** 63n) && BigInt(number) < 2n ** 64n) return false;
  return roundsJson || String(Number(number)) !== number;
}

function checkDepth(jsonWithoutText: string): void {
  let depth = 0;
  for (const [bracket] of jsonWithoutText.matchAll(/[[\]{}]/g)) {
    depth += '[{'.includes(bracket) ? 1 : -1;
    if (depth > MARIADB_JSON_DEPTH) throw new ValueError(`is nested more than MariaDB's ${MARIADB_JSON_DEPTH} levels`);
  }
}
