import type Database from 'libsql';
import { usualIdPropertyOf } from '../../query/ids.js';
import type { Batch, Row } from '../archive.js';
import { SqliteTable } from './archive-table.js';
import { SqliteUpsert } from './upsert.js';

const MAX_SHAPES = 500;

interface Shape {
  readonly idProperty: string | undefined;
  readonly properties: readonly string[];
  readonly rows: Row[];
}

/** Writes the batches of one type. The stamps decide between versions, so rows may be reordered to share statements. */
export class SqliteWriter {
  readonly #db: Database.Database;
  readonly #table: SqliteTable;
  readonly #upserts = new Map<string, SqliteUpsert>();

  constructor(db: Database.Database, { typeName, declaredId }: Batch) {
    this.#db = db;
    this.#table = new SqliteTable(db, typeName, declaredId);
  }

  write(batch: Batch): void {
    for (const [signature, { idProperty, properties, rows }] of byShape(batch)) {
      let upsert = this.#upserts.get(signature);
      try {
        upsert ??= new SqliteUpsert(this.#db, this.#table, idProperty, properties);
      } catch (error) {
        for (const row of rows) batch.refuse(row, error);
        continue;
      }
      if (this.#upserts.size >= MAX_SHAPES) this.#upserts.clear();
      this.#upserts.set(signature, upsert);
      upsert.write(rows, batch);
    }
  }
}

function byShape({ rows, declaredId }: Batch): Map<string, Shape> {
  const shapes = new Map<string, Shape>();
  let shape: Shape | undefined;
  for (const row of rows) {
    const properties = Object.keys(row.properties);
    const idProperty = declaredId ? undefined : usualIdPropertyOf(row.properties);
    if (!shape || idProperty !== shape.idProperty || !areEqual(properties, shape.properties)) {
      const signature = JSON.stringify([idProperty, properties]);
      shape = shapes.get(signature) ?? { idProperty, properties, rows: [] };
      shapes.set(signature, shape);
    }
    shape.rows.push(row);
  }
  return shapes;
}

function areEqual(left: readonly string[], right: readonly string[]): boolean {
  return left.length === right.length && left.every((name, at) => name === right[at]);
}
