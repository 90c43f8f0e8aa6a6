import { deserialize } from 'node:v8';
import { toBuffer } from '../../../connectors/shared/values.js';
import { type Sql, sql } from '../../../connectors/sql/kysely.js';
import type { SqliteConnection } from '../../../connectors/sqlite/connection.js';
import { compile } from '../../../connectors/sqlite/statements.js';
import { usualIdPropertyOf } from '../../../query/ids.js';
import type { Properties } from '../../../query/syntax.js';
import { noCounts } from '../ledger.js';
import { Batches, joinLine } from './batches.js';
import { checksumOf } from './checksum.js';
import type { TypeRecord } from './protocol.js';
import { insertBatch, SEGMENT_TABLES } from './segments.js';

const PAGE_ENTRIES = 1000;
const PAGE_BYTES = 4 * 2 ** 20;

interface FormerType {
  readonly idProperty: string;
  readonly lineage: string[];
}

/** Turns a file of format 1 into one of format 2, inside the caller's transaction. */
export function upgradeFormat1(connection: SqliteConnection): void {
  const run = (statement: Sql): unknown[][] => connection.rows(compile(statement));
  SEGMENT_TABLES.forEach(run);
  for (const table of ['parkings', 'types']) {
    run(sql`ALTER TABLE ${sql.id(table)} ADD COLUMN checksum INTEGER NOT NULL DEFAULT 0`);
  }
  const types = run(sql`SELECT name, description FROM types`) as [string, string][];
  const former = new Map(types.map(([name, json]) => [name, JSON.parse(json) as FormerType]));
  const lastStamp = run(sql`SELECT last_stamp FROM clock`)[0]![0] as number;
  const records = new Map<string, TypeRecord>(
    [...former].map(([name, { lineage }]) => [name, { lineage, counts: noCounts(), lastStamp }]),
  );

  const learn = (fields: unknown): void => {
    const [typeName, , , , isInstance, properties] = fields as [string, number, number, number, boolean, Properties];
    const { idProperty } = former.get(typeName)!;
    const record = records.get(typeName)!;
    record.counts.written++;
    // Format 1 does not say whether an id was declared. It stays fixed unless the usual rule gives the same ids.
    if (isInstance || usualIdPropertyOf(properties) !== idProperty) records.set(typeName, { ...record, idProperty });
  };

  // By size as well as by count, since entries may be large.
  const firstPage = sql`
    SELECT sequence, CAST(body AS BLOB) FROM entries WHERE sequence IN (
      SELECT sequence FROM (
        SELECT sequence, sum(size) OVER (ORDER BY sequence) - size AS offset
        FROM (SELECT sequence, octet_length(body) AS size FROM entries ORDER BY sequence LIMIT ${PAGE_ENTRIES}))
      WHERE offset < ${PAGE_BYTES})
    ORDER BY sequence`;
  const batches = new Batches();
  for (let page; (page = run(firstPage) as [number, Uint8Array][]).length > 0;) {
    for (const [sequence, stored] of page) {
      const body = stored[0] === '['.charCodeAt(0) ? toBuffer(stored).toString() : toBuffer(stored);
      learn(typeof body === 'string' ? JSON.parse(body) : deserialize(body));
      batches.add(joinLine(sequence, body));
    }
    // First, so that the batches take over the pages of these rows.
    run(sql`DELETE FROM entries WHERE sequence <= ${page.at(-1)![0]}`);
    for (const [position, , text] of batches.take()) insertBatch(connection, position, text);
  }

  for (const [sequence, parking] of run(sql`SELECT sequence, parking FROM parkings`) as [number, string][]) {
    run(sql`UPDATE parkings SET checksum = ${checksumOf(sequence, parking)} WHERE sequence = ${sequence}`);
  }
  for (const [name, record] of records) {
    const json = JSON.stringify(record);
    run(sql`REPLACE INTO types VALUES (${name}, ${json}, ${checksumOf(name, json)})`);
  }
  run(sql`DROP TABLE entries`);
  run(sql`DROP TABLE clock`);
}
