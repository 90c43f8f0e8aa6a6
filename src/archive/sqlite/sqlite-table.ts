import type Database from 'libsql';
import { SetupError } from '../../events/faults.js';
import { checkFormat, digest, FORMAT, quote, STAMP } from '../database/layout.js';
import { Refusal } from '../database/refusal.js';
import { checkName } from '../database/values.js';
import { encoderFor, type Encoder } from './sqlite-values.js';

export interface Column {
  readonly name: string;
  readonly primary: boolean;
  readonly encode: Encoder;
}

const MAX_COLUMNS = 2000;

/** SQLite keeps the text of a definition, so a comment in it records the format and the type, out of everyone's way. */
const MARK = new RegExp(`"${STAMP}" /\\* spaceunit format (\\d+), type (\\S*) \\*/`);

const fold = (name: string): string => name.replace(/[A-Z]/g, (letter) => letter.toLowerCase());

/** The table of one type, and the column of each property. It is used inside a transaction only. */
export class SqliteTable {
  readonly name: string;
  readonly key: Column;
  readonly columns: Column[];
  readonly #db: Database.Database;
  readonly #strict: boolean;

  constructor(db: Database.Database, typeName: string, idProperty: string) {
    this.#db = db;
    this.name = tableNameOf(db, typeName);
    const table = quote(this.name);
    const stamp = `"${STAMP}" /* spaceunit format ${FORMAT}, type ${encodeURIComponent(typeName)} */ INTEGER`;
    // A column with no declared type converts nothing, so it takes whatever its property holds next.
    db.exec(`CREATE TABLE IF NOT EXISTS ${table} (${quote(idProperty)} PRIMARY KEY NOT NULL, ${stamp})`);
    this.#strict = db.prepare('SELECT 1 FROM pragma_table_list(?) WHERE strict').all([this.name]).length > 0;
    const columns = db.prepare('SELECT name, type, pk FROM pragma_table_info(?)').raw().all([this.name]);
    this.columns = (columns as [string, string, number][]).map(([name, type, pk]) => this.#column(name, type, pk > 0));

    const key = this.columns.find((column) => fold(column.name) === fold(idProperty));
    if (!key || !isUnique(db, table, key)) {
      throw new SetupError(
        `The SQLite table ${table} needs a PRIMARY KEY or UNIQUE column ${quote(idProperty)} for the id`,
      );
    }
    this.key = key;
    if (!this.#named(STAMP)) this.#add(STAMP, stamp);
  }

  /** The column of a property other than the id, which is added if need be. */
  columnOf(property: string): Column {
    checkName(property);
    if (property === STAMP) throw new Refusal('has the name of the column that holds the version stamp');
    const twin = `${property}_${digest(property)}`;
    const known = this.#named(property) ?? this.#named(twin);
    if (known && known !== this.key) return known;

    // SQLite ignores case. The columns before the stamp are the user's, and match as they would in SQL.
    const taken = this.columns.findIndex((column) => fold(column.name) === fold(property));
    const column = this.columns[taken];
    if (column && column !== this.key && taken < this.columns.findIndex(({ name }) => name === STAMP)) return column;
    if (this.columns.length >= MAX_COLUMNS) throw new Refusal(`needs a column, and SQLite allows ${MAX_COLUMNS}`);
    const name = column ? twin : property;
    return this.#add(name, this.#strict ? `${quote(name)} ANY` : quote(name));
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

function tableNameOf(db: Database.Database, typeName: string): string {
  const definitionOf = db.prepare("SELECT sql FROM sqlite_schema WHERE type = 'table' AND name = ? COLLATE NOCASE");
  const name = /^sqlite_/i.test(typeName) ? `_${typeName}_${digest(typeName)}` : typeName;
  for (const candidate of [name, `${name}_${digest(name)}`]) {
    const [definition] = definitionOf.all([candidate]) as { sql: string }[];
    const [, format, owner = ''] = MARK.exec(definition?.sql ?? '') ?? [];
    if (!format) return candidate;
    checkFormat(Number(format), `The SQLite table ${quote(candidate)}`);
    const other = decodeURIComponent(owner);
    if (other === typeName || fold(other) !== fold(typeName)) return candidate;
  }
  throw new SetupError(`The SQLite tables that could hold the type ${quote(typeName)} belong to other types`);
}

function isUnique(db: Database.Database, table: string, key: Column): boolean {
  try {
    db.prepare(`INSERT INTO ${table} (${quote(key.name)}) VALUES (?) ON CONFLICT (${quote(key.name)}) DO NOTHING`);
    return true;
  } catch (error) {
    if (String(error).includes('ON CONFLICT clause does not match')) return false;
    throw error;
  }
}
