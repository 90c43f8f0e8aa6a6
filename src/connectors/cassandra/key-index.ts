/*
 * In a table with a time bucket, a version with another time is another row. So a second table lists the keys that each
 * id has had. A writer lists its key, writes its row, and then reads the list: of any two, at least one sees the other.
 */
import type { Client, QueryOptions } from 'cassandra-driver';
import { digest, quote } from '../shared/archive-layout.js';
import type { Column } from './column.js';
import { type ColumnDefinition, LATEST_FORMAT, type TableDefinition } from './definition.js';
import { longOf } from './numbers.js';
import { parameterOf, ServerTime } from './spellings.js';
import { nameOf } from './values.js';

/** A row's values, encoded, and its stamp. */
interface Version {
  readonly parameters: readonly unknown[];
  readonly stamp: number;
}

/** A key is listed just before its row is written, and has to outlast it. */
const TTL_MARGIN = 3600;
const MAX_TTL = 630_720_000;

const PREPARED = { prepare: true };

export class KeyIndex {
  readonly definition: TableDefinition;
  readonly #table: string;
  readonly #ttl: number;

  /** `id` and `rest` together are the table's primary key. */
  constructor(
    table: TableDefinition,
    private readonly id: readonly Column[],
    private readonly rest: readonly Column[],
    ttl: number | undefined,
  ) {
    const columns = [...id, ...rest];
    const shape = JSON.stringify([table.name, id.length, columns.map(({ name, type }) => [name, nameOf(type)])]);
    const name = `${table.name.slice(0, 34)}_keys_${digest(shape)}`;
    this.definition = {
      name,
      qualifiedName: table.qualifiedName.replace(/"\w+"$/, quote(name)),
      format: LATEST_FORMAT,
      columns,
      partitionKey: id.map((column) => column.name),
      clusteringKey: rest.map((column) => column.name),
      drops: new Map(),
    };
    this.#table = table.qualifiedName;
    this.#ttl = ttl ? Math.min(ttl + TTL_MARGIN, MAX_TTL) : 0;
  }

  /** Lists a version's key. Call it before the row is written. */
  async add(client: Client, version: Version): Promise<void> {
    const { qualifiedName, columns } = this.definition;
    const key = valuesOf([...this.id, ...this.rest], version);
    const statement = `INSERT INTO ${qualifiedName} (${namesOf(columns)}) VALUES (${key.map(markerOf).join()})
      USING TIMESTAMP ? AND TTL ${this.#ttl}`;
    await client.execute(statement, [...key, longOf(version.stamp)].map(parameterOf), PREPARED);
  }

  /** Leaves only the newest row of a version's id. Call it once that version's row is stored. */
  async keepNewest(client: Client, version: Version, reading: QueryOptions): Promise<void> {
    const { stamp } = version;
    const [id, own] = [valuesOf(this.id, version), valuesOf(this.rest, version)];
    const read = (query: string, values: unknown[]) => client.execute(query, values.map(parameterOf), reading);
    const list = `SELECT ${namesOf(this.rest)} FROM ${this.definition.qualifiedName} WHERE ${equalTo(this.id, id)}`;
    if ((await read(`${list} LIMIT 2`, id)).rowLength < 2) return;

    let isSuperseded = false;
    // The server compares the keys, as one value can have several encodings. Of two equal stamps, the greater key wins.
    for (const [side, upTo] of [
      ['<', stamp],
      ['>', stamp - 1],
    ] as const) {
      const query = `${list} AND (${namesOf(this.rest)}) ${side} (${own.map(markerOf).join()})`;
      for await (const row of await read(query, [...id, ...own])) {
        const key = [...id, ...(row.values() as unknown[])];
        await this.#remove(client, key, upTo);
        const { columns } = this.definition;
        // A row that outlasts its deletion is newer.
        const left = await read(`SELECT ${namesOf(this.id)} FROM ${this.#table} WHERE ${equalTo(columns, key)}`, key);
        isSuperseded ||= left.rowLength > 0;
      }
    }
    if (isSuperseded) await this.#remove(client, [...id, ...own], stamp);
  }

  /** The row goes first, so that a failure in between leaves none that is not listed. */
  async #remove(client: Client, key: unknown[], upTo: number): Promise<void> {
    const { qualifiedName, columns } = this.definition;
    for (const table of [this.#table, qualifiedName]) {
      const statement = `DELETE FROM ${table} USING TIMESTAMP ? WHERE ${equalTo(columns, key)}`;
      await client.execute(statement, [longOf(upTo), ...key.map(parameterOf)], PREPARED);
    }
  }
}

function valuesOf(columns: readonly Column[], { parameters }: Version): unknown[] {
  return columns.map(({ slot }) => parameters[slot]);
}

function namesOf(columns: readonly ColumnDefinition[]): string {
  return columns.map(({ name }) => quote(name)).join();
}

function equalTo(columns: readonly ColumnDefinition[], values: readonly unknown[]): string {
  return columns.map(({ name }, at) => `${quote(name)} = ${markerOf(values[at])}`).join(' AND ');
}

function markerOf(value: unknown): string {
  return value instanceof ServerTime ? ServerTime.MARKER : '?';
}
