import type { ArchiveStore, Batch, ExpiringStore, Row } from '../../archive.js';
import { faultOf } from '../../database.js';
import type { Mapping, TablePath } from '../../mapping.js';
import { EXPIRY } from '../../shared/archive-layout.js';
import { setOwn } from '../../shared/set-own.js';
import { ValueError } from '../../shared/values.js';

/** Few enough that no writer waits long for a step. */
const ROWS_IN_A_STEP = 1000;

/** Its properties have the names of their columns. */
export interface SqlBatch extends Batch {
  /** Undefined where the table is named after the type. */
  readonly table: TablePath | undefined;
}

/** The tables of SQLite, or of a server. */
export interface TableArchive extends Omit<ArchiveStore, 'write'> {
  write(batch: SqlBatch): Promise<void>;
  /** Those with a column for the time of expiry, in the default schema and among `mapped`. It creates nothing. */
  expiringTables(mapped: readonly TablePath[]): Promise<TablePath[]>;
  /** Deletes about `most` rows in a transaction of their own, and says how many. */
  deleteExpired(path: TablePath, now: Date, most: number): Promise<number>;
}

/** What the SQL archives share: the mappings of a data source, and retention. `ttl` is in seconds. */
export class SqlArchive implements ExpiringStore {
  constructor(
    private readonly tables: TableArchive,
    private readonly ttl: number | undefined,
    private readonly mappings: readonly Mapping[],
  ) {}

  async write(batch: Batch): Promise<void> {
    const { typeName, declaredId } = batch;
    const mapping = this.mappings.find((one) => one.typeName === typeName);
    const renaming = mapping?.columns.some(({ name, property = name }) => property !== name) ? mapping : undefined;
    const expires = this.ttl === undefined ? undefined : new Date(Date.now() + this.ttl * 1000);
    const rows: Row[] = [];
    for (const row of batch.rows) {
      try {
        rows.push(asStored(row, renaming, expires));
      } catch (error) {
        batch.refuse(row, error);
      }
    }
    const table = mapping && (mapping.path.length > 1 || mapping.table !== typeName) ? mapping.path : undefined;
    const key = declaredId?.map((part) => mapping?.columnOf(part) ?? part);
    if (rows.length > 0) await this.tables.write({ ...batch, declaredId: key, rows, table });
  }

  async deleteExpired(): Promise<void> {
    const now = new Date();
    const failures: Error[] = [];
    let paths = await this.tables.expiringTables(this.mappings.flatMap(({ path }) => (path.length > 1 ? [path] : [])));
    // The tables take turns, and one that fails holds up no other.
    while (paths.length > 0) {
      const unfinished: TablePath[] = [];
      for (const path of paths) {
        try {
          if ((await this.tables.deleteExpired(path, now, ROWS_IN_A_STEP)) >= ROWS_IN_A_STEP) unfinished.push(path);
        } catch (error) {
          failures.push(faultOf(error, this));
        }
      }
      paths = unfinished;
    }
    if (failures[0]) throw failures[0];
  }

  highestStamp(): Promise<number> {
    return this.tables.highestStamp();
  }

  recordStamp(stamp: number): Promise<void> {
    return this.tables.recordStamp(stamp);
  }

  explain(error: unknown): Error {
    return this.tables.explain(error);
  }

  close(): Promise<void> {
    return this.tables.close();
  }
}

function asStored(row: Row, mapping: Mapping | undefined, expires: Date | undefined): Row {
  if (row.properties[EXPIRY] != null) {
    throw ValueError.under(EXPIRY, new ValueError('has the name of the column that holds the expiry'));
  }
  if (!mapping) return expires ? { ...row, properties: { ...row.properties, [EXPIRY]: expires } } : row;
  const properties: Record<string, unknown> = {};
  for (const [property, value] of Object.entries(row.properties)) {
    const column = mapping.columnOf(property);
    if (value === undefined) continue;
    if (Object.hasOwn(properties, column)) {
      throw ValueError.under(property, new ValueError(`shares the column "${column}" with another`));
    }
    setOwn(properties, column, value);
  }
  return asStored({ ...row, properties }, undefined, expires);
}
