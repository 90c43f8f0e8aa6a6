import { createHash } from 'node:crypto';
import type { Client, metadata } from 'cassandra-driver';
import { bulkhead } from 'cockatiel';
import { SetupError, UnavailableError } from '../../common/faults.js';
import type { Logger } from '../../common/logger.js';
import { GENERATED_ID } from '../../query/ids.js';
import type { Batch, Row } from '../archive.js';
import { ANY_ID_FORMAT, checkFormat, digest, FORMAT, OWN_TABLE, quote } from '../shared/archive-layout.js';
import type { CassandraSettings } from './options.js';
import { CassandraTable, ID_KIND } from './table.js';
import { typeFor } from './values.js';

/** The comment of each table that a handler creates. */
const MARK = /^spaceunit format (\d+)$/;

/** Reads and extends the keyspace's schema, one change at a time, since changes that race can split a table in two. */
export class CassandraSchema {
  readonly #tables = new Map<string, CassandraTable>();
  readonly #oneAtATime = bulkhead(1, Infinity);

  constructor(
    private readonly client: Client,
    private readonly settings: CassandraSettings,
    private readonly logger: Logger,
  ) {}

  known(typeName: string): CassandraTable | undefined {
    return this.#tables.get(typeName);
  }

  forget(typeName: string): void {
    this.#tables.delete(typeName);
  }

  /** Makes a table and columns for the rows, and refuses those that can have none. Returns the rest. */
  accommodate(batch: Batch, rows: readonly Row[]): Promise<{ table: CassandraTable; rows: Row[] }> {
    return this.#oneAtATime.execute(async () => {
      let table = this.#tables.get(batch.typeName) ?? (await this.#load(batch));
      const missing = new Map<string, unknown>();
      const admitted = rows.filter((row) => {
        try {
          table.findMissing(row, missing);
          return true;
        } catch (error) {
          batch.refuse(row, error);
          return false;
        }
      });
      if (missing.size > 0) {
        this.forget(batch.typeName);
        const columns = [...missing].map(([name, value]) => `${quote(name)} ${typeFor(value)}`);
        await this.#change(`ALTER TABLE ${table.name} ADD IF NOT EXISTS (${columns.join(', ')})`);
        // Another process may have been first, and with other types.
        table = await this.#load(batch);
      }
      return { table, rows: admitted };
    }, batch.signal);
  }

  async #load(batch: Batch): Promise<CassandraTable> {
    const { typeName, declaredId } = batch;
    const name =
      /^\w{1,48}$/.test(typeName) && typeName !== OWN_TABLE
        ? typeName
        : `${typeName.replace(/\W/g, '_').slice(0, 39)}_${digest(typeName)}`;
    let schema = await this.#find(name);
    if (!schema) {
      await this.#create(name, keyDefinitionOf(batch), declaredId ? FORMAT : ANY_ID_FORMAT);
      schema = await this.#find(name);
      if (!schema) throw new UnavailableError(`The new table ${this.#qualified(name)} is not visible yet`);
    }
    const format = formatOf(schema);
    if (format !== undefined) checkFormat(format, `The Cassandra table ${this.#qualified(schema.name)}`);
    const table = new CassandraTable(this.#qualified(schema.name), schema, declaredId, format);
    this.#tables.set(typeName, table);
    return table;
  }

  /** Makes the table for the archive's facts about itself. */
  createOwnTable(): Promise<void> {
    return this.#oneAtATime.execute(async () => {
      if (!(await this.#find(OWN_TABLE))) await this.#create(OWN_TABLE, 'name text PRIMARY KEY, value bigint', FORMAT);
    });
  }

  #create(name: string, columns: string, format: number): Promise<void> {
    const definition = `${this.#qualified(name)} (${columns})`;
    return this.#change(
      `CREATE TABLE IF NOT EXISTS ${definition} WITH ID = '${tableIdOf(definition)}' AND comment = 'spaceunit format ${format}'`,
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

function keyDefinitionOf({ declaredId, rows }: Batch): string {
  const [id, kind] = [GENERATED_ID, ID_KIND].map(quote);
  if (!declaredId) return `${id} text, ${kind} text, PRIMARY KEY (${id}, ${kind})`;
  const columns = [rows[0]!.id].flat().map((value, place) => {
    const type = typeof value === 'bigint' || Number.isInteger(value) ? 'varint' : typeFor(value);
    return `${quote(declaredId[place]!)} ${type}`;
  });
  if (columns.length === 1) return `${columns[0]} PRIMARY KEY`;
  // All of it is the partition key, as the entries that share a first part may be too many for one partition.
  return `${columns.join(', ')}, PRIMARY KEY ((${declaredId.map(quote).join(', ')}))`;
}

/** Left to themselves, two nodes that create a table at the same moment give it two ids, and one table's rows are lost. */
function tableIdOf(definition: string): string {
  const hex = createHash('sha256').update(definition).digest('hex');
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-8$3-8$4-$5');
}

/** Undefined for a table that the user made. */
export function formatOf({ comment }: Pick<metadata.TableMetadata, 'comment'>): number | undefined {
  const format = MARK.exec(comment)?.[1];
  return format === undefined ? undefined : Number(format);
}
