import { deserialize } from 'node:v8';
import { toBuffer } from '../../../connectors/shared/values.js';
import { type Sql, sql } from '../../../connectors/sql/kysely.js';
import { usualIdPropertyOf } from '../../../query/ids.js';
import type { Properties } from '../../../query/syntax.js';
import { noCounts } from '../ledger.js';
import { checksumOf } from './checksum.js';
import type { TypeRecord } from './protocol.js';

interface FormerType {
  readonly idProperty: string;
  readonly lineage: string[];
}

/** Turns a file of format 1 into one of format 2, inside the caller's transaction. */
export function upgradeFormat1(run: (statement: Sql) => unknown[][]): void {
  for (const table of ['entries', 'parkings', 'types']) {
    run(sql`ALTER TABLE ${sql.id(table)} ADD COLUMN checksum INTEGER NOT NULL DEFAULT 0`);
  }
  const types = run(sql`SELECT name, description FROM types`) as [string, string][];
  const former = new Map(types.map(([name, json]) => [name, JSON.parse(json) as FormerType]));
  const lastStamp = run(sql`SELECT last_stamp FROM clock`)[0]![0] as number;
  const records = new Map<string, TypeRecord>(
    [...former].map(([name, { lineage }]) => [name, { lineage, counts: noCounts(), lastStamp }]),
  );

  const next = (after: number) =>
    run(sql`SELECT sequence, CAST(body AS BLOB) FROM entries WHERE sequence > ${after} ORDER BY sequence LIMIT 1`)[0];
  for (let row = next(0); row; row = next(row[0] as number)) {
    const [sequence, body] = [row[0] as number, toBuffer(row[1] as Uint8Array)];
    const fields: unknown = body[0] === '['.charCodeAt(0) ? JSON.parse(body.toString()) : deserialize(body);
    const [typeName, , , , isInstance, properties] = fields as [string, number, number, number, boolean, Properties];
    const { idProperty } = former.get(typeName)!;
    const record = records.get(typeName)!;
    record.counts.written++;
    // Format 1 does not say whether an id was declared. It stays fixed unless the usual rule gives the same ids.
    if (isInstance || usualIdPropertyOf(properties) !== idProperty) records.set(typeName, { ...record, idProperty });
    run(sql`UPDATE entries SET checksum = ${checksumOf(sequence, body)} WHERE sequence = ${sequence}`);
  }
  for (const [sequence, parking] of run(sql`SELECT sequence, parking FROM parkings`) as [number, string][]) {
    run(sql`UPDATE parkings SET checksum = ${checksumOf(sequence, parking)} WHERE sequence = ${sequence}`);
  }
  for (const [name, record] of records) {
    const json = JSON.stringify(record);
    run(sql`REPLACE INTO types VALUES (${name}, ${json}, ${checksumOf(name, json)})`);
  }
  run(sql`DROP TABLE clock`);
}
