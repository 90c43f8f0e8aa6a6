import { SetupError } from '../../common/faults.js';
import { type DeclaredId, GENERATED_ID, USUAL_IDS } from '../../query/ids.js';
import {
  ANY_ID_FORMAT,
  checkFormat,
  digest,
  FORMAT,
  OWN_TABLE,
  possibleKeys,
  quote,
  STAMP,
} from '../shared/archive-layout.js';
import { checkName, ValueError } from '../shared/values.js';
import { ids, type Sql, sql } from '../sql/kysely.js';
import { SqliteSession } from './session.js';
import { encoderFor, type Encoder } from './values.js';

export interface Column {
  name: string;
  readonly primary: boolean;
  /** Whether it converts nothing, as those of the handler. */
  readonly isUntyped: boolean;
  readonly encode: Encoder;
}

const MAX_COLUMNS = 2000;
const NO_ROOM = `needs a column, and SQLite allows ${MAX_COLUMNS}`;

/** SQLite keeps the text of a definition, so a comment in it records the format and the type, out of everyone's way. */
const MARK = new RegExp(`"${STAMP}" /\\* spaceunit format (\\d+), type (\\S*) \\*/`);

const ID_SPELLINGS = USUAL_IDS.filter((name) => name !== GENERATED_ID);

export const fold = (name: string): string => name.replace(/[A-Z]/g, (letter) => letter.toLowerCase());

const twinOf = (name: string): string => `${name}_${digest(name)}`;

/** The table of one type, and the column of each property. It is used inside a transaction only. */
export class SqliteTable {
  readonly columns: Column[] = [];
  /** The properties that the key columns are named after, and those columns. */
  keyNames: readonly string[] = [];
  key: readonly Column[] = [];
  /** Counts the changes to its columns. */
  revision = 0;
  #isStrict = false;
  /** The columns and their names as they were at the savepoint, if a change awaits `settle`. */
  #before: [Column, string][] | undefined;

  private constructor(
    readonly session: SqliteSession,
    readonly name: Sql,
    private readonly takesAnyId: boolean,
  ) {}

  /** Creates a table that is missing. */
  static async open(session: SqliteSession, typeName: string, declaredId: DeclaredId): Promise<SqliteTable> {
    const { name, format: found } = await findTable(session, typeName);
    const format = found ?? (declaredId ? FORMAT : ANY_ID_FORMAT);
    const table = new SqliteTable(session, sql.id(name), format === ANY_ID_FORMAT);
    const stampType = sql.raw(`/* spaceunit format ${format}, type ${encodeURIComponent(typeName)} */ INTEGER`);
    const newKey = declaredId ?? [GENERATED_ID];
    if (found === undefined) {
      // A column with no declared type converts nothing, so it takes whatever its property holds next.
      const keyColumns = sql.join(newKey.map((part) => sql`${sql.id(part)} NOT NULL`));
      await session.run(
        sql`create table ${table.name} (${keyColumns}, ${sql.id(STAMP)} ${stampType}, PRIMARY KEY (${ids(newKey)}))`,
      );
    }
    const { columns, keys, isStrict } = await session.schemaOf([name]);
    table.#isStrict = isStrict;
    for (const column of columns) if (!column.hidden) table.#note(column.name, column.type, column.pk > 0);

    const isUnique = (parts: readonly (Column | undefined)[]): parts is Column[] =>
      keys.some((key) => key.length === parts.length && key.every((one) => parts.some((part) => part?.name === one)));
    const key = possibleKeys(declaredId, table.takesAnyId)
      .map((names) => names.map((part) => table.#matching(part)))
      .find(isUnique);
    if (!key) {
      const wanted = declaredId ? declaredId.map(quote).join(', ') : `one of ${USUAL_IDS.map(quote).join(', ')}`;
      throw new SetupError(
        `The SQLite table ${quote(name)} needs a PRIMARY KEY or UNIQUE constraint on the id: ${wanted}`,
      );
    }
    table.key = key;
    table.keyNames = declaredId && !table.takesAnyId ? declaredId : key.map((column) => usualNameOf(column.name));
    if (!table.#named(STAMP)) await table.#add(STAMP, stampType);
    await table.settle(true);
    return table;
  }

  /** Whether columns have been added or renamed since `settle` was last called. */
  get isAltered(): boolean {
    return this.#before !== undefined;
  }

  /** Keeps the changes to its columns, or undoes them and all that has been written since. */
  async settle(keeps: boolean): Promise<void> {
    const before = this.#before;
    if (!before) return;
    this.#before = undefined;
    if (!keeps) {
      await this.session.run(sql`rollback to columns`);
      this.revision++;
      this.columns.length = before.length;
      for (const [column, name] of before) column.name = name;
    }
    await this.session.run(sql`release columns`);
  }

  /** Refuses early what would be refused after thousands of slow ALTERs. */
  checkRoomFor(properties: readonly string[]): void {
    if (this.columns.length + properties.length <= MAX_COLUMNS) return;
    const known = new Set(this.columns.map(({ name }) => fold(name)));
    const added = properties.filter((name) => !known.has(fold(name)) && !known.has(fold(twinOf(name))));
    const excess = added[MAX_COLUMNS - this.columns.length];
    if (excess !== undefined) throw ValueError.under(excess, new ValueError(NO_ROOM));
  }

  /** The column of a property that is not in the key, which is added if need be. `all` are the entry's properties. */
  async columnOf(property: string, all: readonly string[]): Promise<Column> {
    checkName(property);
    if (property === STAMP) throw new ValueError('has the name of the column that holds the version stamp');
    const twin = twinOf(property);
    if (this.takesAnyId && ID_SPELLINGS.includes(property)) {
      const isFirst = property === ID_SPELLINGS.find((name) => all.includes(name));
      return isFirst ? this.#idColumn(property) : (this.#named(twin) ?? this.#addFor(twin));
    }
    const known = [this.#named(property), this.#named(twin)].find((column) => column && !this.key.includes(column));
    if (known) return known;

    // SQLite ignores case. The columns before the stamp are the user's, and match as they would in SQL.
    const taken = this.columns.findIndex((column) => fold(column.name) === fold(property));
    const column = this.columns[taken];
    const isUsers = taken < this.columns.findIndex(({ name }) => name === STAMP);
    if (!column) return this.#addFor(property);
    if (this.key.includes(column)) return this.#addFor(twin);
    if (isUsers) return column;
    // Whichever came first, the plain name goes to the spelling that stays in lower case the longest.
    const isMovable = column.isUntyped && column.name !== STAMP && !this.#matching(twinOf(column.name));
    if (!isMovable || property < column.name) return this.#addFor(twin);
    await this.#rename(column, twinOf(column.name));
    return this.#addFor(property);
  }

  /** `id`, `Id` and `ID` are one name to SQL. They share a column, spelt as the first of these that has been met. */
  async #idColumn(spelling: string): Promise<Column> {
    const column = this.#matching(spelling) ?? (await this.#addFor(spelling));
    if (ID_SPELLINGS.indexOf(spelling) < ID_SPELLINGS.indexOf(column.name)) await this.#rename(column, spelling);
    return column;
  }

  #addFor(name: string): Promise<Column> {
    if (this.columns.length >= MAX_COLUMNS) throw new ValueError(NO_ROOM);
    return this.#add(name, this.#isStrict ? sql`ANY` : sql``);
  }

  #matching(name: string): Column | undefined {
    return this.columns.find((column) => fold(column.name) === fold(name));
  }

  #named(name: string): Column | undefined {
    return this.columns.find((column) => column.name === name);
  }

  async #add(name: string, type: Sql): Promise<Column> {
    await this.#alter(sql`add column ${sql.id(name)} ${type}`);
    return this.#note(name, '', false);
  }

  async #rename(column: Column, name: string): Promise<void> {
    await this.#alter(sql`rename column ${sql.id(column.name)} to ${sql.id(name)}`);
    column.name = name;
  }

  async #alter(change: Sql): Promise<void> {
    if (!this.#before) await this.session.run(sql`savepoint columns`);
    this.#before ??= this.columns.map((column) => [column, column.name]);
    this.revision++;
    await this.session.run(sql`alter table ${this.name} ${change}`);
  }

  #note(name: string, type: string, primary: boolean): Column {
    const column = { name, primary, isUntyped: ['', 'ANY'].includes(type), encode: encoderFor(type, this.#isStrict) };
    this.columns.push(column);
    return column;
  }
}

function usualNameOf(column: string): string {
  return USUAL_IDS.includes(column) ? column : fold(column);
}

/** The format is undefined if the table has yet to be created. */
async function findTable(
  session: SqliteSession,
  typeName: string,
): Promise<{ name: string; format: number | undefined }> {
  const name =
    /^sqlite_/i.test(typeName) || fold(typeName) === OWN_TABLE ? `_${typeName}_${digest(typeName)}` : typeName;
  for (const candidate of [name, twinOf(name)]) {
    const [definition] = (await session.run(
      sql`select sql from sqlite_schema where type = 'table' and name = ${candidate} collate nocase`,
    )) as { sql: string }[];
    const [, format, owner = ''] = MARK.exec(definition?.sql ?? '') ?? [];
    if (!format) return { name: candidate, format: definition && FORMAT };
    checkFormat(Number(format), `The SQLite table ${quote(candidate)}`);
    const other = decodeURIComponent(owner);
    if (other === typeName || fold(other) !== fold(typeName)) return { name: candidate, format: Number(format) };
  }
  throw new SetupError(`The SQLite tables that could hold the type ${quote(typeName)} belong to other types`);
}
