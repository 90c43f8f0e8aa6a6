import { types, type metadata } from 'cassandra-driver';
import { SetupError } from '../../events/faults.js';
import { quote } from '../database/layout.js';
import { Refusal } from '../database/refusal.js';
import type { Row } from '../database/store.js';
import { checkName } from '../database/values.js';
import { longOf } from './cassandra-numbers.js';
import { checkForNewColumn, encoderFor, markerFor, type Encoder } from './cassandra-values.js';

interface Column {
  readonly name: string;
  /** Its place among the parameters of the insert. */
  readonly slot: number;
  readonly encode: Encoder;
}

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
  readonly #idProperty: string;
  readonly #byName: Map<string, Column>;
  readonly #foldsCase: boolean;
  readonly #id: Column;
  readonly #keys: Column[];
  readonly #blank: unknown[];

  /** In a table that the user made, a name written without quotes has become lower case, and still matches. */
  constructor(name: string, schema: metadata.TableMetadata, idProperty: string, madeByUser: boolean) {
    const keyNames = [...schema.partitionKeys, ...schema.clusteringKeys].map((column) => column.name);
    const columns = schema.columns.map(({ name, type }, at) => ({
      name,
      slot: 1 + keyNames.length + at,
      encode: encoderFor(type),
    }));
    this.name = name;
    this.#idProperty = idProperty;
    this.#foldsCase = madeByUser;
    this.#byName = new Map(columns.map((column) => [column.name, column]));
    this.#keys = keyNames.map((key) => this.#byName.get(key)!);
    const id = this.#columnOf(idProperty);
    if (!id || !this.#keys.includes(id)) {
      throw new SetupError(`The Cassandra table ${name} needs the id, ${quote(idProperty)}, in its PRIMARY KEY`);
    }
    this.#id = id;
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
  bind({ id, stamp, properties }: Row): unknown[] | undefined {
    const parameters = this.#blank.slice();
    let property = this.#idProperty;
    try {
      parameters[this.#id.slot] = this.#id.encode(id);
      for (property of Object.keys(properties)) {
        const value = properties[property];
        if (value == null || property === this.#idProperty) continue;
        const column = this.#columnOf(property);
        if (!column) return undefined;
        if (parameters[column.slot] !== unset)
          throw new Refusal(`shares the column ${quote(column.name)} with another`);
        parameters[column.slot] = column.encode(value);
      }
      for (let at = 0; at < this.#keys.length; at++) {
        const key = this.#keys[at]!;
        property = key === this.#id ? this.#idProperty : key.name;
        parameters[1 + at] = checkedKey(parameters[key.slot]);
      }
    } catch (error) {
      throw Refusal.under(property, error);
    }
    checkSize(parameters);
    parameters[0] = longOf(stamp - 1);
    parameters[parameters.length - 1] = longOf(stamp);
    return parameters;
  }

  /** Adds to `missing` the row's properties that have no column, each with its value. */
  findMissing({ properties }: Row, missing: Map<string, unknown>): void {
    const found = Object.entries(properties).filter(
      ([property, value]) => value != null && !missing.has(property) && !this.#columnOf(property),
    );
    for (const [property, value] of found) {
      try {
        checkName(property);
        checkForNewColumn(value);
        if (property === '' || property.length > MAX_NAME_LENGTH)
          throw new Refusal('has a name that no column can have');
        if (this.#byName.size + missing.size + found.length > MAX_COLUMNS) {
          throw new Refusal(`needs a column, and a table is given at most ${MAX_COLUMNS}`);
        }
      } catch (error) {
        throw Refusal.under(property, error);
      }
    }
    for (const [property, value] of found) missing.set(property, value);
  }

  #columnOf(property: string): Column | undefined {
    return this.#byName.get(property) ?? (this.#foldsCase ? this.#byName.get(property.toLowerCase()) : undefined);
  }
}

/** A request beyond the server's 16 MiB may get no answer at all, which would pass for an outage. */
function checkSize(parameters: unknown[]): void {
  if (sizeOf(parameters, false) <= MAX_ROW_BYTES || sizeOf(parameters, true) <= MAX_ROW_BYTES) return;
  throw new Refusal('it takes more than the 15 MiB that fit in a request to Cassandra');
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
  if (key === unset) throw new Refusal("is missing, and is part of the table's primary key");
  if (typeof key === 'string' && key.length > MAX_KEY_BYTES / 3 && Buffer.byteLength(key) > MAX_KEY_BYTES) {
    throw new Refusal(`is longer than the ${MAX_KEY_BYTES} bytes that Cassandra allows a key`);
  }
  return key;
}
