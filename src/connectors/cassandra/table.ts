import { types, type metadata } from 'cassandra-driver';
import { SetupError } from '../../common/faults.js';
import { type DeclaredId, textOfId, USUAL_IDS, usualIdPropertyOf } from '../../query/ids.js';
import { ANY_ID_FORMAT, keyIn, keyValueOf, possibleKeys, quote } from '../shared/archive-layout.js';
import type { Row } from '../archive.js';
import { checkName, ValueError } from '../shared/values.js';
import { longOf } from './numbers.js';
import { checkForNewColumn, encoderFor, markerFor, type Encoder } from './values.js';

interface Column {
  readonly name: string;
  /** Its place among the parameters of the insert. */
  readonly slot: number;
  readonly encode: Encoder;
}

/** Ids of any kind are kept as text, and this second key column tells `1` from `'1'`. */
export const ID_KIND = '_spaceunit_id_kind';

const MAX_COLUMNS = 2000;
const MAX_NAME_LENGTH = 1000;
const MAX_KEY_BYTES = 65_535;
const MAX_ROW_BYTES = 15 * 1024 * 1024;

const { unset } = types as unknown as { unset: unknown };

/** A table as it was when its schema was read, and the one statement that writes to it. */
export class CassandraTable {
  /** Quoted, and with its keyspace. */
  readonly name: string;
  readonly statement: string;
  readonly #idNames: readonly string[];
  readonly #takesAnyId: boolean;
  readonly #byName: Map<string, Column>;
  readonly #foldsCase: boolean;
  readonly #ids: Column[];
  readonly #keys: Column[];
  readonly #blank: unknown[];

  /** In a table that the user made, a name written without quotes has become lower case, and still matches. */
  constructor(name: string, schema: metadata.TableMetadata, declaredId: DeclaredId, format: number | undefined) {
    this.#takesAnyId = format === ANY_ID_FORMAT;
    const keyNames = [...schema.partitionKeys, ...schema.clusteringKeys].map((column) => column.name);
    const columns = schema.columns.map(({ name, type }, at) => ({
      name,
      slot: 1 + keyNames.length + at,
      encode: this.#isIdText(name) ? asIdText(encoderFor(type)) : encoderFor(type),
    }));
    this.name = name;
    this.#foldsCase = format === undefined;
    this.#byName = new Map(columns.map((column) => [column.name, column]));
    this.#keys = keyNames.map((key) => this.#byName.get(key)!);
    const idNames = possibleKeys(declaredId, this.#takesAnyId).find((names) =>
      names.every((property) => this.#keys.includes(this.#columnOf(property)!)),
    );
    if (!idNames) {
      const wanted = declaredId ? declaredId.map(quote).join(', ') : `one of ${USUAL_IDS.map(quote).join(', ')}`;
      throw new SetupError(`The Cassandra table ${name} needs the id, ${wanted}, in its PRIMARY KEY`);
    }
    this.#idNames = idNames;
    this.#ids = idNames.map((property) => this.#columnOf(property)!);
    this.#blank = Array<unknown>(keyNames.length + columns.length + 2).fill(unset);

    // Cassandra compares stamps cell by cell. Deleting the row just before the stamp hides every cell of an older
    // version, even one that arrives later and in a column that does not exist yet. Both make one mutation.
    this.statement = `BEGIN UNLOGGED BATCH
      DELETE FROM ${name} USING TIMESTAMP ? WHERE ${keyNames.map((key) => `${quote(key)} = ?`).join(' AND ')};
      INSERT INTO ${name} (${columns.map((column) => quote(column.name)).join()})
        VALUES (${schema.columns.map(({ type }) => markerFor(type)).join()}) USING TIMESTAMP ?;
      APPLY BATCH`;
  }

  /** The parameters of the statement, or undefined if the row needs a column that the table lacks. */
  bind(row: Row): unknown[] | undefined {
    const { id, stamp, properties } = row;
    const parameters = this.#blank.slice();
    let property = '';
    try {
      for (const [place, column] of this.#ids.entries()) {
        property = this.#idNames[place]!;
        parameters[column.slot] = column.encode(keyIn(row, this.#idNames, place));
      }
      if (this.#takesAnyId) parameters[this.#byName.get(ID_KIND)!.slot] = typeof id === 'string' ? 'text' : 'number';
      for (property of Object.keys(properties)) {
        const value = properties[property];
        if (value == null || this.#idNames.includes(property)) continue;
        const column = this.#columnOf(property);
        if (!column) return undefined;
        // In a user's table, the key `id` is also the column of an id that is spelt `Id`.
        if (column === this.#ids[0] && property === usualIdPropertyOf(properties) && keyValueOf(value) === id) continue;
        if (parameters[column.slot] !== unset)
          throw new ValueError(`shares the column ${quote(column.name)} with another`);
        parameters[column.slot] = column.encode(value);
      }
      for (let at = 0; at < this.#keys.length; at++) {
        const key = this.#keys[at]!;
        property = this.#idNames[this.#ids.indexOf(key)] ?? key.name;
        parameters[1 + at] = checkedKey(parameters[key.slot]);
      }
    } catch (error) {
      throw ValueError.under(property, error);
    }
    checkSize(parameters);
    parameters[0] = longOf(stamp - 1);
    parameters[parameters.length - 1] = longOf(stamp);
    return parameters;
  }

  /** Adds to `missing` the row's properties that have no column, each with a value of the kind that its column is to have. */
  findMissing({ properties }: Row, missing: Map<string, unknown>): void {
    const found = Object.entries(properties)
      .filter(([property, value]) => value != null && !missing.has(property) && !this.#columnOf(property))
      .map(([property, value]) => [property, this.#isIdText(property) ? '' : value] as const);
    for (const [property, value] of found) {
      try {
        checkName(property);
        checkForNewColumn(value);
        if (property === '' || property.length > MAX_NAME_LENGTH)
          throw new ValueError('has a name that no column can have');
        if (this.#byName.size + missing.size + found.length > MAX_COLUMNS) {
          throw new ValueError(`needs a column, and a table is given at most ${MAX_COLUMNS}`);
        }
      } catch (error) {
        throw ValueError.under(property, error);
      }
    }
    for (const [property, value] of found) missing.set(property, value);
  }

  /** Whichever kind of id came first would otherwise decide the column's type, and shut out the other. */
  #isIdText(property: string): boolean {
    return this.#takesAnyId && USUAL_IDS.includes(property);
  }

  #columnOf(property: string): Column | undefined {
    return this.#byName.get(property) ?? (this.#foldsCase ? this.#byName.get(property.toLowerCase()) : undefined);
  }
}

function asIdText(encode: Encoder): Encoder {
  return (value) => encode(typeof value === 'number' || typeof value === 'bigint' ? textOfId(value) : value);
}

/** A request beyond the server's 16 MiB may get no answer at all, which would pass for an outage. */
function checkSize(parameters: unknown[]): void {
  if (sizeOf(parameters, false) <= MAX_ROW_BYTES || sizeOf(parameters, true) <= MAX_ROW_BYTES) return;
  throw new ValueError('it takes more than the 15 MiB that fit in a request to Cassandra');
}

/** Unless it is `exact`, text counts as the most that it could take. */
function sizeOf(value: unknown, exact: boolean): number {
  if (typeof value === 'string') return exact ? Buffer.byteLength(value) : 3 * value.length;
  if (value instanceof Buffer) return value.length;
  if (typeof value !== 'object' || value === null || value === unset) return 8;
  let size = 0;
  for (const item of Array.isArray(value) ? value : Object.entries(value)) size += 4 + sizeOf(item, exact);
  return size;
}

function checkedKey(key: unknown): unknown {
  if (key === unset) throw new ValueError("is missing, and is part of the table's primary key");
  if (typeof key === 'string' && key.length > MAX_KEY_BYTES / 3 && Buffer.byteLength(key) > MAX_KEY_BYTES) {
    throw new ValueError(`is longer than the ${MAX_KEY_BYTES} bytes that Cassandra allows a key`);
  }
  return key;
}
