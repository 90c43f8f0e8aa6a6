import { getOrAdd } from '../../common/collections.js';
import { type DeclaredId, usualIdPropertyOf } from '../../query/ids.js';
import type { Row } from '../archive.js';
import { keyValueOf, quote } from '../shared/archive-layout.js';
import { ValueError } from '../shared/values.js';
import { type Column, fail, put } from './column.js';
import { type ColumnDefinition, isKindColumn, kindColumnOf, type TableDefinition } from './definition.js';
import { checkNewColumn, checkSize } from './limits.js';
import { longOf } from './numbers.js';
import type { TableSettings } from './options.js';
import { PrimaryKey } from './primary-key.js';
import { parameterOf, ServerTime } from './spellings.js';
import { exactTimeOf } from './time-buckets.js';
import {
  cannotHold,
  type Converter,
  converterFor,
  markerFor,
  nameOf,
  NEW_TYPES,
  type NewType,
  typeFor,
  typeNamed,
  unset,
} from './values.js';

export interface NewColumn {
  readonly name: string;
  readonly type: NewType;
}

/** A row, encoded for a table. */
export interface Write {
  readonly table: CassandraTable;
  readonly row: Row;
  readonly parameters: unknown[];
  /** The columns that the table must get first. Their values are not among the parameters. */
  readonly lacking: readonly NewColumn[];
}

export interface Request {
  readonly statement: string;
  readonly parameters: unknown[];
}

const batchOf = (statements: string): string => `BEGIN UNLOGGED BATCH ${statements} APPLY BATCH`;

/** A table as it was when its schema was read, and the statement that writes to it. */
export class CassandraTable {
  readonly definition: TableDefinition;
  readonly key: PrimaryKey;
  readonly partitionKey: readonly Column[];
  /** By their number of rows. */
  readonly #statements = new Map<number, string>();
  readonly #isOwn: boolean;
  readonly #columns: Column[];
  readonly #byProperty = new Map<string, Column>();
  readonly #kindColumns = new Map<string, Column>();
  readonly #blank: unknown[];

  constructor(
    definition: TableDefinition,
    declaredId: DeclaredId,
    private readonly settings: TableSettings,
  ) {
    const keyNames = [...definition.partitionKey, ...definition.clusteringKey];
    this.definition = definition;
    this.#isOwn = definition.format !== undefined;
    this.#columns = definition.columns.map((column, at) => ({
      ...column,
      slot: 1 + keyNames.length + at,
      convert: this.#converterOf(column),
      hiddenUpTo: definition.drops.get(column.name)?.stamp ?? -Infinity,
    }));
    for (const column of this.#columns) {
      (isKindColumn(column.name) ? this.#kindColumns : this.#byProperty).set(column.name, column);
    }
    const keys = keyNames.map((key) => this.#columns.find(({ name }) => name === key)!);
    this.key = new PrimaryKey(definition, keys, (property) => this.#columnOf(property), declaredId, settings);
    this.#blank = Array<unknown>(keyNames.length + this.#columns.length + 2).fill(unset);
    this.partitionKey = keys.slice(0, definition.partitionKey.length);
  }

  /** Throws a ValueError for a row that the table cannot hold, whatever columns it is given. */
  bind(row: Row): Write {
    const { id, stamp, properties } = row;
    const parameters = this.#blank.slice();
    const lacking: NewColumn[] = [];
    const homeless: unknown[] = [];
    const { key } = this;
    key.bind(row, parameters);
    let property = '';
    try {
      for (property of Object.keys(properties)) {
        const value = properties[property];
        if (value == null || key.idNames.includes(property)) continue;
        let column = this.#columnOf(property);
        // In a user's table, the key `id` is also the column of an id that is spelt `Id`.
        if (column?.slot === key.ids[0]!.slot && property === usualIdPropertyOf(properties) && keyValueOf(value) === id)
          continue;
        let converted = column && stamp > column.hiddenUpTo ? column.convert(value) : undefined;
        if (!column || converted === undefined) {
          const other = this.#otherColumnFor(property, value, stamp);
          column = this.#kindColumns.get(other.name);
          const type = column?.type ?? typeNamed(other.type);
          converted =
            (column?.convert ?? this.#converterOf({ ...other, type }))(value) ?? fail(cannotHold(type, value));
          if (!column) {
            checkNewColumn(property, this.#columns.length + lacking.push(other));
            homeless.push(converted);
            continue;
          }
        }
        put(parameters, column, converted);
      }
    } catch (error) {
      throw ValueError.under(property, error);
    }
    key.check(parameters);
    for (let at = 0; at < key.columns.length; at++) parameters[1 + at] = parameters[key.columns[at]!.slot];
    checkSize(homeless.length > 0 ? [...parameters, ...homeless] : parameters);
    parameters[0] = longOf(stamp - 1);
    parameters[parameters.length - 1] = longOf(stamp);
    return { table: this, row, parameters, lacking };
  }

  /** Undefined unless every row fits the table as it is. */
  bindAll(rows: readonly Row[]): Write[] | undefined {
    try {
      const writes = rows.map((row) => this.bind(row));
      return writes.every(({ lacking }) => lacking.length === 0) ? writes : undefined;
    } catch (error) {
      if (error instanceof ValueError) return undefined;
      throw error;
    }
  }

  /** Whether the table's usual statement takes it. */
  isPlain({ parameters }: Write): boolean {
    return this.#isOwn || !parameters.some((value) => value instanceof ServerTime);
  }

  /** For one row, or for several that are plain. */
  request(writes: readonly Write[]): Request {
    const { columns } = this.key;
    if (!this.isPlain(writes[0]!)) return this.#requestFor(writes[0]!.parameters, columns);
    const compose = (): string => batchOf(this.#mutationFor(this.#blank, columns).repeat(writes.length));
    const parameters = ([] as unknown[]).concat(...writes.map((write) => write.parameters));
    return { statement: getOrAdd(this.#statements, writes.length, compose), parameters };
  }

  /**
   * A request that the server checks like any other, and that changes no row: it has the timestamp 1, and so has its
   * deletion, which wins. That is of the partition, as the server drops a deleted row's cells before it checks them.
   */
  trial(write: Write, extent: 'row' | 'key'): Request {
    const { partitionKey } = this;
    const values = this.#columns.map((column) =>
      extent === 'row' || this.key.columns.includes(column) ? write.parameters[column.slot] : unset,
    );
    const key = partitionKey.map(({ slot }) => write.parameters[slot]);
    return this.#requestFor([longOf(1), ...key, ...values, longOf(1)], partitionKey);
  }

  #requestFor(parameters: unknown[], deleteBy: readonly Column[]): Request {
    return { statement: batchOf(this.#mutationFor(parameters, deleteBy)), parameters: parameters.map(parameterOf) };
  }

  /**
   * Cassandra compares stamps cell by cell. Deleting the row just before the stamp hides every cell of an older
   * version, even one that arrives later and in a column that does not exist yet. Both make one mutation.
   */
  #mutationFor(parameters: unknown[], deleteBy: readonly Column[]): string {
    const table = this.definition.qualifiedName;
    const marker = (at: number, usual: string): string =>
      parameters[1 + at] instanceof ServerTime ? ServerTime.MARKER : usual;
    const key = deleteBy.map(({ name }, at) => `${quote(name)} = ${marker(at, '?')}`);
    const markers = this.#columns.map(({ type }, at) => marker(deleteBy.length + at, markerFor(type)));
    return `
      DELETE FROM ${table} USING TIMESTAMP ? WHERE ${key.join(' AND ')};
      INSERT INTO ${table} (${this.#columns.map(({ name }) => quote(name)).join()})
        VALUES (${markers.join()}) USING TIMESTAMP ?${this.settings.ttl ? ` AND TTL ${this.settings.ttl}` : ''};`;
  }

  /** Where a value goes that no column of its property's name takes: to a new one of that name, or to that of its kind. */
  #otherColumnFor(property: string, value: unknown, stamp: number): NewColumn {
    const { drops } = this.definition;
    const column = this.#columnOf(property);
    if (column && !this.#isOwn && stamp > column.hiddenUpTo) throw cannotHold(column.type, value);
    // Cassandra lets a dropped column come back only with a type that reads its old cells.
    const isUsable = ({ name, type }: NewColumn): boolean => {
      const drop = drops.get(name);
      return !drop || (drop.type === type && stamp > drop.stamp);
    };
    const type = typeFor(value);
    const named = { name: property, type };
    // A double never gets the name, as it would shut out the bigints of its property.
    if (!column && type !== 'double' && !isKindColumn(property) && isUsable(named)) return named;
    const ofKind = { name: kindColumnOf(property, type), type };
    if (isUsable(ofKind)) return ofKind;
    throw new ValueError(`would be hidden by the drop of the column ${quote(ofKind.name)}. Write the entry again`);
  }

  /** The types that a handler gives its own columns take no other kind of value, as that would read back changed. */
  #converterOf({ name, type }: ColumnDefinition): Converter {
    const isOwnType = this.#isOwn && NEW_TYPES.includes(nameOf(type) as NewType);
    const convert = converterFor(type, !isOwnType);
    const timeProperty = this.settings.timeKey?.property;
    const isTime = name === timeProperty || (!this.#isOwn && name === timeProperty?.toLowerCase());
    return isTime && nameOf(type) === 'timestamp' ? (value) => convert(exactTimeOf(value)) : convert;
  }

  /** In a table that the user made, a name written without quotes has become lower case, and still matches. */
  #columnOf(property: string): Column | undefined {
    return this.#byProperty.get(property) ?? (this.#isOwn ? undefined : this.#byProperty.get(property.toLowerCase()));
  }
}
