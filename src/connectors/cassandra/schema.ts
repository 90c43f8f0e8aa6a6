import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { type Client, type metadata, types } from 'cassandra-driver';
import { bulkhead } from 'cockatiel';
import { SetupError, UnavailableError } from '../../common/faults.js';
import type { Logger } from '../../common/logger.js';
import type { Batch } from '../archive.js';
import { checkFormat, digest, FORMAT, OWN_TABLE, quote } from '../shared/archive-layout.js';
import { commentFor, type Drop, formatOf, isKindColumn, LATEST_FORMAT, type TableDefinition } from './definition.js';
import type { KeyIndex } from './key-index.js';
import type { CassandraSettings } from './options.js';
import { withSchemaLock } from './schema-lock.js';
import { CassandraTable, type NewColumn } from './table.js';
import { nameOf } from './values.js';

const DROPS = `SELECT column_name, type, dropped_time FROM system_schema.dropped_columns
  WHERE keyspace_name = ? AND table_name = ?`;

/** Reads and extends the keyspace's schema. */
export class CassandraSchema {
  readonly #tables = new Map<string, CassandraTable>();
  readonly #oneAtATime = bulkhead(1, Infinity);

  constructor(
    private readonly client: Client,
    private readonly settings: CassandraSettings,
    private readonly logger: Logger,
  ) {}

  /** The table of a type, as it was last read. */
  known(typeName: string): CassandraTable | undefined {
    return this.#tables.get(typeName);
  }

  async read({ typeName, declaredId }: Batch): Promise<CassandraTable | undefined> {
    const schema = await this.#find(this.namesFor(typeName).name);
    if (!schema) return undefined;
    const { name, columns, defaultTtl } = schema;
    const qualifiedName = this.#qualified(name);
    const format = formatOf(schema);
    if (format !== undefined) checkFormat(format, `The Cassandra table ${qualifiedName}`, LATEST_FORMAT);
    const partitionKey = schema.partitionKeys.map((column) => column.name);
    const clusteringKey = schema.clusteringKeys.map((column) => column.name);
    const drops = await this.#dropsOf(name);
    const definition = { name, qualifiedName, format, columns, partitionKey, clusteringKey, drops, defaultTtl };
    const table = new CassandraTable(definition, declaredId, this.settings);
    this.#tables.set(typeName, table);
    return table;
  }

  async hasNewDrops({ definition }: CassandraTable): Promise<boolean> {
    return !isDeepStrictEqual(await this.#dropsOf(definition.name), definition.drops);
  }

  /** Cassandra allows a table's name only ASCII letters, digits and underscores, even in quotes. */
  namesFor(typeName: string): Pick<TableDefinition, 'name' | 'qualifiedName'> {
    const name =
      /^\w{1,48}$/.test(typeName) && typeName !== OWN_TABLE
        ? typeName
        : `${typeName.replace(/\W/g, '_').slice(0, 39)}_${digest(typeName)}`;
    return { name, qualifiedName: this.#qualified(name) };
  }

  /** Runs work that changes tables, while no other handler does. */
  exclusively<T>(work: () => Promise<T>, signal: AbortSignal | undefined): Promise<T> {
    const locked = (): Promise<T> => withSchemaLock(this.client, this.#qualified(OWN_TABLE), work, signal);
    // A single node makes its changes one after another.
    return this.#oneAtATime.execute(this.client.hosts.length > 1 ? locked : work, signal);
  }

  createTable({ name, format, columns, partitionKey, clusteringKey }: TableDefinition, options = ''): Promise<void> {
    const list = columns.map((column) => `${quote(column.name)} ${nameOf(column.type)}`).join(', ');
    if (columns.length === 1) return this.#create(name, `${list} PRIMARY KEY`, format!);
    const partition = partitionKey.map(quote).join(', ');
    const key = [partitionKey.length > 1 ? `(${partition})` : partition, ...clusteringKey.map(quote)];
    return this.#create(name, `${list}, PRIMARY KEY (${key.join(', ')})`, format!, options);
  }

  createKeyIndex({ definition }: KeyIndex): Promise<void> {
    return this.#oneAtATime.execute(async () => {
      // A key that comes back does no harm, and an id that often moves would gather more tombstones than a read may meet.
      if (!(await this.#find(definition.name))) await this.createTable(definition, ' AND gc_grace_seconds = 600');
    });
  }

  async addColumns({ qualifiedName }: TableDefinition, columns: readonly NewColumn[]): Promise<void> {
    const list = columns.map(({ name, type }) => `${quote(name)} ${type}`).join(', ');
    await this.#change(`ALTER TABLE ${qualifiedName} ADD IF NOT EXISTS (${list})`);
  }

  /** Raises the format of a handler's table once it has a kind column. */
  async recordFormat({ qualifiedName, format, columns }: TableDefinition): Promise<void> {
    if (format === undefined || format === LATEST_FORMAT || !columns.some(({ name }) => isKindColumn(name))) return;
    await this.#change(`ALTER TABLE ${qualifiedName} WITH comment = '${commentFor(LATEST_FORMAT)}'`);
  }

  /** Makes the table for the archive's facts about itself. */
  createOwnTable(): Promise<void> {
    return this.#oneAtATime.execute(async () => {
      if (!(await this.#find(OWN_TABLE))) await this.#create(OWN_TABLE, 'name text PRIMARY KEY, value bigint', FORMAT);
    });
  }

  #create(name: string, columns: string, format: number, options = ''): Promise<void> {
    const definition = `${this.#qualified(name)} (${columns})`;
    return this.#change(
      `CREATE TABLE IF NOT EXISTS ${definition} WITH ID = '${tableIdOf(definition)}' AND comment = '${commentFor(format)}'${options}`,
    );
  }

  async #dropsOf(table: string): Promise<Map<string, Drop>> {
    const options = { prepare: true, consistency: types.consistencies.one };
    const { rows } = await this.client.execute(DROPS, [this.settings.keyspace, table], options);
    // The schema keeps only the millisecond of a drop.
    return new Map(
      rows.map((row) => [row.column_name, { type: row.type as string, stamp: Number(row.dropped_time) * 1000 + 999 }]),
    );
  }

  async #find(name: string): Promise<metadata.TableMetadata | undefined> {
    const { metadata } = this.client;
    const { keyspace } = this.settings;
    await metadata.refreshKeyspace(keyspace);
    if (!Object.hasOwn(metadata.keyspaces, keyspace)) await this.#createKeyspace();
    const exact = await metadata.getTable(keyspace, name);
    if (exact) return exact;
    const unquoted = await metadata.getTable(keyspace, name.toLowerCase());
    return unquoted && !formatOf(unquoted) ? unquoted : undefined;
  }

  async #createKeyspace(): Promise<void> {
    const { keyspace, replication } = this.settings;
    const factors = replication ?? [['replication_factor', Math.min(3, this.client.hosts.length)] as const];
    const options = factors.map(([name, factor]) => `'${name.replaceAll("'", "''")}': ${factor}`).join(', ');
    const statement = `CREATE KEYSPACE IF NOT EXISTS ${quote(keyspace)} WITH replication = {'class': 'NetworkTopologyStrategy', ${options}}`;
    if (!replication) {
      const twin = Object.keys(this.client.metadata.keyspaces).find((name) => name === keyspace.toLowerCase());
      throw new SetupError(
        `The Cassandra keyspace ${quote(keyspace)} does not exist${twin ? `, though ${quote(twin)} does` : ''}. ` +
          `Give the handler a replication setting to create it with, or run: ${statement};`,
      );
    }
    await this.#change(statement);
    await this.client.metadata.refreshKeyspace(keyspace);
  }

  async #change(statement: string): Promise<void> {
    const { info } = await this.client.execute(statement);
    this.logger.debug({ statement }, 'Changed the Cassandra schema');
    // The driver waits for agreement, but gives up without an error.
    if ('isSchemaInAgreement' in info && !info.isSchemaInAgreement) {
      throw new UnavailableError(`The nodes of ${this.settings.location} do not agree on the schema yet`);
    }
  }

  #qualified(table: string): string {
    return `${quote(this.settings.keyspace)}.${quote(table)}`;
  }
}

/** Left to themselves, two nodes that create a table at the same moment give it two ids, and one table's rows are lost. */
function tableIdOf(definition: string): string {
  const hex = createHash('sha256').update(definition).digest('hex');
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-8$3-8$4-$5');
}
