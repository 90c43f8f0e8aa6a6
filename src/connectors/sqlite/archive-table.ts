import type Database from 'libsql';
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
import { encoderFor, type Encoder } from './values.js';

export interface Column {
  name: string;
  readonly primary: boolean;
  readonly encode: Encoder;
}

const MAX_COLUMNS = 2000;

/** SQLite keeps the text of a definition, so a comment in it records the format and the type, out of everyone's way. */
const MARK = new RegExp(`"${STAMP}" /\\* spaceunit format (\\d+), type (\\S*) \\*/`);

const ID_SPELLINGS = USUAL_IDS.filter((name) => name !== GENERATED_ID);

export const fold = (name: string): string => name.replace(/[A-Z]/g, (letter) => letter.toLowerCase());

/** The table of one type, and the column of each property. It is used inside a transaction only. */
export class SqliteTable {
  readonly name: string;
  /** The properties that the key columns are named after, and those columns. */
  readonly keyNames: readonly string[];
  readonly key: readonly Column[];
  readonly columns: Column[];
  readonly #db: Database.Database;
  readonly #strict: boolean;
  readonly #takesAnyId: boolean;

  constructor(db: Database.Database, typeName: string, declaredId: DeclaredId) {
    this.#db = db;
    const { name: tableName, format: found } = findTable(db, typeName);
    this.name = tableName;
    const table = quote(this.name);
    const stampIn = (format: number): string =>
      `"${STAMP}" /* spaceunit format ${format}, type ${encodeURIComponent(typeName)} */ INTEGER`;
    const format = found ?? (declaredId ? FORMAT : ANY_ID_FORMAT);
    this.#takesAnyId = format === ANY_ID_FORMAT;
    const newKey = (declaredId ?? [GENERATED_ID]).map(quote);
    // A column with no declared type converts nothing, so it takes whatever its property holds next.
    const definitions = [
      ...newKey.map((name) => `${name} NOT NULL`),
      stampIn(format),
      `PRIMARY KEY (${newKey.join()})`,
    ];
    if (found === undefined) db.exec(`CREATE TABLE ${table} (${definitions.join(', ')})`);
    this.#strict = db.prepare('SELECT 1 FROM pragma_table_list(?) WHERE strict').all([this.name]).length > 0;
    const columns = db.prepare('SELECT name, type, pk FROM pragma_table_info(?)').raw().all([this.name]);
    this.columns = (columns as [string, string, number][]).map(([name, type, pk]) => this.#column(name, type, pk > 0));

    const key = possibleKeys(declaredId, this.#takesAnyId)
      .map((names) => names.map((name) => this.#matching(name)))
      .find((parts) => parts.every((part) => part !== undefined) && isUnique(db, table, parts)) as Column[] | undefined;
    if (!key) {
      const wanted = declaredId ? newKey.join(', ') : `one of ${USUAL_IDS.map(quote).join(', ')}`;
      throw new SetupError(`The SQLite table ${table} needs a PRIMARY KEY or UNIQUE constraint on the id: ${wanted}`);
    }
    this.key = key;
    this.keyNames = declaredId && !this.#takesAnyId ? declaredId : key.map(({ name }) => usualNameOf(name));
    if (!this.#named(STAMP)) this.#add(STAMP, stampIn(FORMAT));
  }

  /** The column of a property that is not in the key, which is added if need be. `all` are the entry's properties. */
  columnOf(property: string, all: readonly string[]): Column {
    checkName(property);
    if (property === STAMP) throw new ValueError('has the name of the column that holds the version stamp');
    const twin = `${property}_${digest(property)}`;
    if (this.#takesAnyId && ID_SPELLINGS.includes(property)) {
      const isFirst = property === ID_SPELLINGS.find((name) => all.includes(name));
      return isFirst ? this.#idColumn(property) : (this.#named(twin) ?? this.#addFor(twin));
    }
    const known = [this.#named(property), this.#named(twin)].find((column) => column && !this.key.includes(column));
    if (known) return known;

    // SQLite ignores case. The columns before the stamp are the user's, and match as they would in SQL.
    const taken = this.columns.findIndex((column) => fold(column.name) === fold(property));
    const column = this.columns[taken];
    const isUsers = taken < this.columns.findIndex(({ name }) => name === STAMP);
    return column && isUsers && !this.key.includes(column) ? column : this.#addFor(column ? twin : property);
  }

  /** `id`, `Id` and `ID` are one name to SQL. They share a column, spelt as the first of these that has been met. */
  #idColumn(spelling: string): Column {
    const column = this.#matching(spelling) ?? this.#addFor(spelling);
    if (ID_SPELLINGS.indexOf(spelling) < ID_SPELLINGS.indexOf(column.name)) {
      this.#db.exec(`ALTER TABLE ${quote(this.name)} RENAME COLUMN ${quote(column.name)} TO ${quote(spelling)}`);
      column.name = spelling;
    }
    return column;
  }

  #addFor(name: string): Column {
    if (this.columns.length >= MAX_COLUMNS) throw new ValueError(`needs a column, and SQLite allows ${MAX_COLUMNS}`);
    return this.#add(name, this.#strict ? `${quote(name)} ANY` : quote(name));
  }

  #matching(name: string): Column | undefined {
    return this.columns.find((column) => fold(column.name) === fold(name));
  }

  #named(name: string): Column | undefined {
    return this.columns.find((column) => column.name === name);
  }

  #add(name: string, definition: string): Column {
    this.#db.exec(`ALTER TABLE ${quote(this.name)} ADD COLUMN ${definition}`);
    const column = this.#column(name, '', false);
    this.columns.push(column);
    return column;
  }

  #column(name: string, type: string, primary: boolean): Column {
    return { name, primary, encode: encoderFor(type, this.#strict) };
  }
}

function usualNameOf(column: string): string {
  return USUAL_IDS.includes(column) ? column : fold(column);
}

/** The format is undefined if the table has yet to be created. */
function findTable(db: Database.Database, typeName: string): { name: string; format: number | undefined } {
  const definitionOf = db.prepare("SELECT sql FROM sqlite_schema WHERE type = 'table' AND name = ? COLLATE NOCASE");
  const name =
    /^sqlite_/i.test(typeName) || fold(typeName) === OWN_TABLE ? `_${typeName}_${digest(typeName)}` : typeName;
  for (const candidate of [name, `${name}_${digest(name)}`]) {
    const [definition] = definitionOf.all([candidate]) as { sql: string }[];
    const [, format, owner = ''] = MARK.exec(definition?.sql ?? '') ?? [];
    if (!format) return { name: candidate, format: definition && FORMAT };
    checkFormat(Number(format), `The SQLite table ${quote(candidate)}`);
    const other = decodeURIComponent(owner);
    if (other === typeName || fold(other) !== fold(typeName)) return { name: candidate, format: Number(format) };
  }
  throw new SetupError(`The SQLite tables that could hold the type ${quote(typeName)} belong to other types`);
}

function isUnique(db: Database.Database, table: string, key: readonly Column[]): boolean {
  const names = key.map(({ name }) => quote(name)).join();
  try {
    db.prepare(
      `INSERT INTO ${table} (${names}) VALUES (${key.map(() => '?').join()}) ON CONFLICT (${names}) DO NOTHING`,
    );
    return true;
  } catch (error) {
    if (String(error).includes('ON CONFLICT clause does not match')) return false;
    throw error;
  }
}
